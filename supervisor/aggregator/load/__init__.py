"""Load readings, and the queue for heavy jobs."""
