"""Guesses a table's label and scores. A guess is only ever printed, and never run."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from auc_spark.inputs.preview import first_rows
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from auc_spark.results.identity import paths_in

_LABEL_NAME = re.compile(r"label|target|truth|true|actual|outcome|^(y|obs|class)$")
_SCORE_NAME = re.compile(r"score|prob|pred|logit|risk|^(p|pd|y_?hat)$|^p_|_p$")
_KEY_NAME = re.compile(r"(^|[\W_])(id|index|key)(_*$)|^unnamed|^_c0$|^$")
_PLAIN_LABELS = ({0, 1}, {-1, 1})
_FLAGS = {"label": "--label", "positive": "--positive", "classes": "--class", "scores": "--score"}
_MOST_NAMED = 8
_MOST_MODELS = 4
_MOST_SEGMENTS = 30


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
    def is_category(self) -> bool:
        repeats = len(self.counts) < self.counts.total()
        return not self.is_number and repeats and 2 <= len(self.counts) <= _MOST_SEGMENTS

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
        is_flag = name.startswith("is_")
        return 2 + 5 * is_named + is_flag + 2 * self.is_plain_label + (len(self.counts) == 2)

    @property
    def score_merit(self) -> int:
        """0 for a column that cannot be a score, 1 for whole numbers, and 2 for other numbers."""
        name = self.name.lower()
        if not self.is_number or len(self.counts) <= 2 or _KEY_NAME.search(name):
            return 0
        numbers = [float(value) for value in self.counts]
        if _SCORE_NAME.search(name) or all(0 <= number <= 1 for number in numbers):
            return 3
        return 1 if all(number.is_integer() for number in numbers) else 2


def command_to_try(given: Mapping[str, Any], typed: Sequence[str]) -> str | None:
    """Names the columns that look like the missing label and scores, and completes the command.

    None where only Spark could read the table.
    """
    columns = _candidates(Source.among(given))
    if not columns:
        return None
    beside_label = [] if given.get("label_table") else columns
    if paths := paths_in(
        Options.read({"label_input": given.get("label_input")}).get("label_input")
    ):
        beside_label = _candidates(Source.of({"input": paths[0]}))
    labels = sorted((c for c in beside_label if c.label_merit), key=lambda c: -c.label_merit)
    scores = sorted((c for c in columns if c.score_merit), key=lambda c: -c.score_merit)
    best = [c.name for c in scores if c.score_merit == scores[0].score_merit][:_MOST_MODELS]
    guess: dict[str, list[str]] = {"label": ["COLUMN"], "scores": best or ["COLUMN"]}
    if labels:
        guess["label"] = [labels[0].name]
        if not labels[0].is_plain_label:
            rarer, _ = labels[0].counts.most_common()[-1]
            guess["positive"] = [rarer if isinstance(rarer, str) else f"{rarer:g}"]
    if by_class := _label_of_class_columns(beside_label, scores):
        labels = [by_class, *(label for label in labels if label is not by_class)]
        classes = [score.name for score in scores if score.name in by_class.counts]
        guess = {"label": [by_class.name], "positive": classes[:1], "scores": classes[:1]}
        if len(classes) > 2:
            listed = ",".join(classes)
            guess = {"label": [by_class.name], "classes": [listed], "scores": [f"model={listed}"]}

    has_label = given.get("label") or given.get("positive_count")
    lines = [] if has_label else [f"Likely labels: {_listed(labels)}"]
    lines += [] if given.get("scores") else [f"Likely scores: {_listed(scores)}"]
    if few := [c for c in columns if c.is_category and c.name not in guess["label"]]:
        lines.append(f"For --segment: {_listed(few)}")
    if not labels or not scores:
        lines.append(f"All columns: {_listed(columns, 40)}")
    flags = [
        word
        for name, values in guess.items()
        if not given.get(name) and (name == "scores" or not has_label)
        for value in values
        for word in _flag(_FLAGS[name], value)
    ]
    command = shlex.join(["auc-spark", *typed, *flags])
    return "\n".join([*lines, "Check the guess, and run:", f"  {command}"])


def _candidates(source: Source) -> list[_Candidate]:
    rows = first_rows(source)
    columns = () if rows is None else zip(rows.column_names, rows.columns, strict=True)
    return [
        _Candidate(name, Counter(_values(column)))
        for name, column in columns
        if not pa.types.is_nested(column.type)
    ]


def _label_of_class_columns(
    columns: Sequence[_Candidate], scores: Sequence[_Candidate]
) -> _Candidate | None:
    """The column whose values all name score columns, as where each class has its probability."""
    names = {score.name for score in scores}
    found = [c for c in columns if len(c.counts) > 1 and c.counts.keys() <= names]
    return next((c for c in found if not _SCORE_NAME.search(c.name.lower())), None)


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
    if "," in value and "=" not in value and flag in ("--label", "--score"):
        value = '"' + value.replace('"', '""') + '"'
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def _listed(columns: Sequence[_Candidate], most: int = _MOST_NAMED) -> str:
    more = f" and {len(columns) - most:,} more" if len(columns) > most else ""
    return (", ".join(column.name for column in columns[:most]) or "none") + more
