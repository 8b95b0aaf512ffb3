"""The errors that auc-spark raises on purpose. The command line prints only their message."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from auc_spark.secrets import redact

_DISK_FULL = re.compile(r"No space left on device|Disk quota exceeded|File too large")


class AucSparkError(Exception):
    """Base of every error that auc-spark raises on purpose. Its message holds no secret."""

    # 2 says that the user must mend something, and 1 that another try may succeed.
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class OptionError(AucSparkError):
    """An option is missing, unknown, or does not fit the others."""


class InputError(AucSparkError):
    """The score table cannot be read as the options describe it."""


class LimitError(InputError):
    """The job is past one of the stated limits."""


class SourceChangedError(AucSparkError):
    """Spark read part of the source again and got other rows."""

    exit_code = 1


class ResourceError(AucSparkError):
    """A disk or the memory ran out."""

    exit_code = 1


@contextmanager
def run_failures_explained() -> Iterator[None]:
    """Finds, in any failure, the causes that lie in neither the options nor the input.

    Raised in a task, an error arrives as text inside one of Spark's exceptions. Tables that stay
    in Spark can meet one long after `evaluate`, if an executor is lost.
    """
    try:
        yield
    except AucSparkError:
        raise
    except Exception as error:
        report = type(error).__name__
        # The text of a Java error comes from the JVM, which may be gone.
        with suppress(Exception):
            report += f": {error}"
        if changed := re.search(rf"\.{SourceChangedError.__name__}: (.+)", report):
            raise SourceChangedError(changed[1]) from None
        if full := _DISK_FULL.search(report):
            raise ResourceError(
                f"A disk is full ({full[0]}). Free some space. Scratch files go to TMPDIR or, "
                "under Spark, to spark.local.dir."
            ) from None
        if "MemoryError" in report:
            raise ResourceError(
                "The memory ran out. Give the job more, or ask for fewer segments."
            ) from None
        raise


def no_rows(where: str | None) -> InputError:
    return InputError(f"No row meets `where` ({where})." if where else "The input has no rows.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest names; empty if none is near."""
    spellings = {candidate.lower(): candidate for candidate in known}
    near = difflib.get_close_matches(name.lower(), spellings)
    # Swapped letters are the likeliest slip, and difflib ranks them no higher than a wrong letter.
    near = [n for n in near if sorted(n) == sorted(name.lower())] or near
    return f" Did you mean {' or '.join(repr(spellings[n]) for n in near)}?" if near else ""
