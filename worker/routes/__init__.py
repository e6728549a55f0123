"""The two ways in which a call reaches the worker: the I/O around the state machines in `approve`."""
