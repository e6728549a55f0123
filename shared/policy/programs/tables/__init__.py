"""What programs do, one file a family. `programs/table.py` explains the format."""
