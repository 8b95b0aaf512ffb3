"""What can go wrong with a result after it is computed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

from auc_spark.errors import AucSparkError, SourceChangedError


class OutputError(AucSparkError):
    """A result cannot be saved to, or read from, the place that was named."""


class NoResultError(OutputError):
    """No whole result is saved there."""


@contextmanager
def source_changes_explained() -> Iterator[None]:
    """Raised in a task, the error arrives as text inside one of Spark's exceptions.

    Tables that stay in Spark can meet it long after `evaluate`, if an executor is lost.
    """
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if found := re.search(rf"\.{SourceChangedError.__name__}: (.+)", str(error)):
            raise SourceChangedError(found[1]) from None
        raise
