"""The one exception that is meant for a person's eyes."""


class SentinelError(Exception):
    """A problem outside the program. Its message is one line that names the cause."""
