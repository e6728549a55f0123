"""Knows when to look at the pane."""
