"""The one exception that is meant for a person's eyes."""


class SentinelError(Exception):
    """A problem outside the program. Its message is one line that names the cause."""


def describe(error: Exception) -> str:
    """One line for a person, with no Python in it."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return " ".join(str(error).split())
