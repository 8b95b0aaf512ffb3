"""The errors that a user can mend. The command line prints their message and exits 2."""

import difflib
from collections.abc import Iterable


class AucSparkError(Exception):
    """Base of every error that auc-spark raises on purpose."""


class OptionError(AucSparkError):
    """An option is missing, unknown, or does not fit the others."""


class InputError(AucSparkError):
    """The score table cannot be read as the options describe it."""


class LimitError(InputError):
    """The job is past one of the stated limits."""


class SourceChangedError(AucSparkError):
    """Spark read part of the source again and got other rows."""


def no_rows(where: str | None) -> InputError:
    return InputError(f"No row meets `where` ({where})." if where else "The input has no rows.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest names; empty if none is near."""
    spellings = {candidate.lower(): candidate for candidate in known}
    near = difflib.get_close_matches(name.lower(), spellings)
    return f" Did you mean {' or '.join(repr(spellings[n]) for n in near)}?" if near else ""
