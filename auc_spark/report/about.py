"""What an auditor needs to tell this run from any other, and to run it again."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from auc_spark.diagnosis import wording
from auc_spark.diagnosis.run import Run

# They shape figures that every page shows, so they are stated even at their defaults.
ALWAYS_STATED = ("cost_fp", "cost_fn", "confidence", "min_class_size")
_ENGINES = {"spark": "Spark", "local": "in one process, with no Spark"}


class About:
    def __init__(self, run: Run, run_id: str | None) -> None:
        info = run.info
        options = run.options
        self.title: str = options.title or "AUC report"
        self.grading = wording.grading(options.grades) if options.grades else None
        self.origin = _origin(info.source)
        self.time = info.computed_at and _in_utc(info.computed_at)
        source = info.source or {"source": "a table that was passed in, or not recorded"}
        self.facts = [
            *((name, _text(value)) for name, value in source.items() if value),
            *((f"labels from {join['table']}", _join(join)) for join in info.label_joins),
            ("computed", self.time or "not recorded"),
            *([("run_id", run_id)] if run_id else []),
            ("engine", _ENGINES.get(info.engine, info.engine)),
        ]
        defaults = type(options)()
        self.options = [
            (name, _text(getattr(options, name)) or "none")
            for name in options.names()
            if name in ALWAYS_STATED or getattr(options, name) != getattr(defaults, name)
            if name not in ("title", "engine")
        ]


def _origin(source: Mapping[str, Any]) -> str | None:
    if named := source.get("input") or source.get("table"):
        return _text(named)
    return "a query" if source.get("sql") else None


def _join(counts: Mapping[str, Any]) -> str:
    absent = "have no label" if counts["if_absent"] is None else f"count as {counts['if_absent']}"
    return (
        f"{wording.counted(counts['matched'], 'row')} matched\n"
        f"{counts['unmatched']:,} did not, and {absent}\n"
        f"{counts['left_over']:,} of its own left over"
    )


def _in_utc(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _text(value: Any, separator: str = ", ") -> str:
    """A map gets a line for each entry, and a list of lists is a list of crosses."""
    if isinstance(value, Mapping):
        return "\n".join(f"{key} = {_text(item)}" for key, item in value.items())
    if isinstance(value, tuple | list):
        return separator.join(_text(item, " \N{MULTIPLICATION SIGN} ") for item in value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
