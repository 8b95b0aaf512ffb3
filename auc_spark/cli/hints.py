"""What a new user should type next. A guess is only ever printed, and never run."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.results import Result

_LABEL_NAME = re.compile(r"label|target|truth|true|actual|outcome|^(y|obs|class)$|^is_")
_SCORE_NAME = re.compile(r"score|prob|pred|logit|risk|^(p|pd|y_?hat)$|^p_|_p$")
_KEY_NAME = re.compile(r"(^|[\W_])(id|index|key)(_*$)|^unnamed|^_c0$|^$")
_PLAIN_LABELS = ({0, 1}, {-1, 1})
_MOST_NAMED = 8
_MOST_MODELS = 4
_MOST_SEGMENTS = 30
# With this many values, a number is more likely a measure than a code.
_MANY_VALUES = 15


def band_hints(result: Result) -> Iterator[str]:
    """For each number whose values made segments that are mostly too small to judge."""
    options = result.info.options
    for column in (cross[0] for cross in options.segments if len(cross) == 1):
        rows = result.to_arrow("metrics").filter(pc.field("segmentation") == column)
        names = pc.unique(rows["segment"])
        values = {name.rpartition("=")[2] for name in names[:1000].to_pylist()} - {"null"}
        is_number = len(values) >= _MANY_VALUES and None not in map(_number, values)
        if is_number and pc.mean(rows["small_sample"]).as_py() > 0.5:
            yield (
                f"{column} is a number with {len(names):,} values, most of them too rare to judge. "
                f"In place of --segment, try --band {shlex.quote(f'{column}=5')}"
            )


@dataclass(frozen=True)
class _Candidate:
    """A column, as its first rows show it."""

    name: str
    # How often each value occurs. Numbers, true and false are floats, even in a text file.
    counts: Counter[float | str]

    @property
    def is_number(self) -> bool:
        return bool(self.counts) and all(isinstance(value, float) for value in self.counts)

    @property
    def is_plain_label(self) -> bool:
        return any(self.counts.keys() <= labels for labels in _PLAIN_LABELS)

    @property
    def label_merit(self) -> int:
        """0 for a column that cannot be the label."""
        name = self.name.lower()
        is_named = bool(_LABEL_NAME.search(name))
        # The first rows of a table that is sorted, or whose positives are rare, have one class.
        if len(self.counts) != 2 and not (len(self.counts) == 1 and self.is_plain_label):
            return 0
        if _SCORE_NAME.search(name):
            return 1
        return 2 + 4 * is_named + 2 * self.is_plain_label + (len(self.counts) == 2)

    @property
    def score_merit(self) -> int:
        """0 for a column that cannot be a score, and 1 for any other number."""
        name = self.name.lower()
        if not self.is_number or len(self.counts) <= 2 or _KEY_NAME.search(name):
            return 0
        is_probability = all(0 <= float(value) <= 1 for value in self.counts)
        return 2 if is_probability or _SCORE_NAME.search(name) else 1


def command_to_try(rows: pa.Table, given: Mapping[str, Any], typed: Sequence[str]) -> str:
    """Names the columns that look like the missing label and scores, and completes the command."""
    columns = [
        _Candidate(name, Counter(_values(column)))
        for name, column in zip(rows.column_names, rows.columns, strict=True)
        if not pa.types.is_nested(column.type)
    ]
    lines, flags = [], []
    if not given.get("label") and not given.get("positive_count"):
        labels = sorted((c for c in columns if c.label_merit), key=lambda c: -c.label_merit)
        lines.append(f"Likely labels: {_listed(labels)}")
        flags += _flag("--label", labels[0].name if labels else "COLUMN")
        if labels and not labels[0].is_plain_label and not given.get("positive"):
            rarer, _ = labels[0].counts.most_common()[-1]
            flags += _flag("--positive", rarer if isinstance(rarer, str) else f"{rarer:g}")
    if not given.get("scores"):
        scores = sorted((c for c in columns if c.score_merit), key=lambda c: -c.score_merit)
        lines.append(f"Likely scores: {_listed(scores)}")
        # Any number could be a score, so only those that look like one are all put in.
        best = [c.name for c in scores if c.score_merit > 1] or [c.name for c in scores[:1]]
        for name in best[:_MOST_MODELS] or ["COLUMN"]:
            flags += _flag("--score", name)
    few = [c for c in columns if 2 <= len(c.counts) <= _MOST_SEGMENTS and not c.is_number]
    if few := [c for c in few if c.name not in flags and max(c.counts.values()) > 1]:
        lines.append(f"For --segment: {_listed(few)}")
    if "COLUMN" in flags:
        lines.append(f"All columns: {_listed(columns, 40)}")
    return "\n".join(
        [*lines, "Check the guess, and run:", f"  auc-spark {shlex.join([*typed, *flags])}"]
    )


def _values(column: pa.ChunkedArray) -> Iterator[float | str]:
    for value in column.drop_null().to_pylist():
        if (word := str(value).strip()).lower() not in ("", "nan", "na", "null"):
            number = _number(word)
            yield word if number is None else number


def _number(word: str) -> float | None:
    try:
        return float({"true": "1", "false": "0"}.get(word.lower(), word.replace(",", ".")))
    except ValueError:
        return None


def _flag(flag: str, value: str) -> list[str]:
    if "," in value and flag != "--positive":
        value = '"' + value.replace('"', '""') + '"'
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def _listed(columns: Sequence[_Candidate], most: int = _MOST_NAMED) -> str:
    more = f" and {len(columns) - most:,} more" if len(columns) > most else ""
    return (", ".join(column.name for column in columns[:most]) or "none") + more
