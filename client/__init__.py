"""What a person or a program runs."""
