"""Judges a file by where it lies and what it holds."""
