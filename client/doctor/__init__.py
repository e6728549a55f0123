"""`sentinel doctor`."""
