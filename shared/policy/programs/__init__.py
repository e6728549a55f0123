"""Judges one program by its options and operands."""
