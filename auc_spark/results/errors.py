"""What can go wrong with a result after it is computed."""

from auc_spark.errors import AucSparkError


class OutputError(AucSparkError):
    """A result cannot be saved to, or read from, the place that was named."""


class NoResultError(OutputError):
    """No whole result is saved there."""


class StorageError(OutputError, OSError):
    """The file system failed or is full, or another run is in the way. A retry may succeed."""

    exit_code = 1


def cause_of(error: Exception) -> str:
    """One line, from an error that may carry a Java stack trace."""
    lines = str(getattr(error, "strerror", None) or error).strip().splitlines()
    return lines[0].rstrip(".") if lines else type(error).__name__
