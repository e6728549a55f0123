"""The person's own rules. None of this runs for a person who has set none."""
