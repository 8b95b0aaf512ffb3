"""What can go wrong with a result after it is computed."""

from auc_spark.errors import AucSparkError


class OutputError(AucSparkError):
    """A result cannot be saved to, or read from, the place that was named."""


class NoResultError(OutputError):
    """No whole result is saved there."""
