"""The supervisor, which keeps the other processes alive, and the aggregator, which owns their shared state."""
