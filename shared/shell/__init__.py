"""Reads bash into a small syntax tree, or declines to."""
