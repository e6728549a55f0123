"""What at least two of the worker, the supervisor and the client use."""
