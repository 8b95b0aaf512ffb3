"""Which label is positive. Labels are compared by meaning: `TRUE`, `1` and `1.0` are one class."""

from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError
from auc_spark.metrics.columns import Array
from auc_spark.options import Options

_SHOWN = 8
_PLAIN_PAIRS = ({Decimal(1), Decimal(0)}, {Decimal(1), Decimal(-1)})


@dataclass
class Labels:
    options: Options
    # A spelling of each class seen so far.
    seen: dict[Decimal | str, str] = field(default_factory=dict)

    def classify(self, labels: pa.ChunkedArray) -> tuple[Array, Array]:
        """Marks the positive rows, and those without a label."""
        labels = labels.combine_chunks()
        values = pc.unique(labels)
        values = values.filter(pc.invert(pc.is_null(values, nan_is_null=True)))
        positives = []
        for value in values:
            spelling = _spelling(value.as_py())
            self.seen.setdefault(_meaning(spelling), spelling)
            if _meaning(spelling) == self._positive_meaning:
                positives.append(value.as_py())
            if len(self.seen) > _SHOWN:
                break
        self.check(final=False)
        if len(positives) == 1:
            positive = pc.equal(labels, pa.scalar(positives[0], labels.type)).fill_null(False)
        else:
            positive = pc.is_in(labels, pa.array(positives, labels.type))
        missing = pc.is_null(labels, nan_is_null=True)
        return positive.to_numpy(zero_copy_only=False), missing.to_numpy(zero_copy_only=False)

    @property
    def positive(self) -> str:
        options = self.options
        if options.positive_count:
            return options.positive_count
        fallback = "true" if "false" in map(str.lower, self.seen.values()) else "1"
        return self.seen.get(self._positive_meaning, options.positive or fallback)

    def check(self, final: bool) -> None:
        """Until the `final` check, other tasks may have seen more values to show in the message."""
        spellings = sorted(self.seen.values())
        shown = ", ".join(map(repr, spellings[:_SHOWN])) + ", ..." * (len(spellings) > _SHOWN)
        holds = f"The label column {self.options.label!r} holds {shown}"
        if len(self.seen) > 2:
            raise InputError(f"{holds}, but a label has two values. Use `where` or `derive`.")
        if not final:
            return
        if self.options.positive is None:
            if not any(self.seen.keys() <= pair for pair in _PLAIN_PAIRS):
                raise InputError(f"{holds}. Say which is positive with `positive` (--positive).")
        elif len(self.seen) == 2 and self._positive_meaning not in self.seen:
            raise InputError(f"{holds}, but `positive` is {self.options.positive!r}.")

    @property
    def _positive_meaning(self) -> Decimal | str:
        return _meaning(self.options.positive or "1")


def _spelling(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _meaning(spelling: str) -> Decimal | str:
    word = spelling.strip().casefold()
    try:
        number = Decimal({"true": "1", "false": "0"}.get(word, word))
    except InvalidOperation:
        return word
    return number if number.is_finite() else word
