"""`sentinel top`: the live view."""
