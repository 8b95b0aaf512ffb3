"""Which label is positive. Labels are compared by meaning: `TRUE`, `1` and `1.0` are one class."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError, OptionError
from auc_spark.inputs.spelling import SHOWN_CHARACTERS
from auc_spark.metrics.columns import Array
from auc_spark.options import Options

_SHOWN = 8
_PLAIN_PAIRS = ({Decimal(1), Decimal(0)}, {Decimal(1), Decimal(-1)})


@dataclass
class Labels:
    options: Options
    # A spelling of each class seen so far.
    seen: dict[Decimal | str, str] = field(default_factory=dict)

    def classify(self, labels: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
        """Marks the positive rows, and those without a label."""
        if isinstance(labels, pa.ChunkedArray):
            labels = labels.chunk(0) if labels.num_chunks == 1 else labels.combine_chunks()
        is_encoded = pa.types.is_dictionary(labels.type)
        codes = labels.indices if is_encoded else labels
        if not codes.null_count and len(codes) and pa.types.is_primitive(codes.type):
            # Hashing the labels would take ten times as long as finding the two ends.
            numbers = codes.to_numpy(zero_copy_only=False)
            least, most = numbers.min().item(), numbers.max().item()
            is_most = numbers if numbers.dtype == bool and most else numbers == most
            are_neighbours = not isinstance(least, float) and most - least <= 1
            if are_neighbours or (is_most | (numbers == least)).all():
                ends = [labels.dictionary[n].as_py() if is_encoded else n for n in (least, most)]
                low, high = self._note(ends)
                positive = (
                    np.full(len(codes), low) if low == high else is_most if high else ~is_most
                )
                return positive, np.zeros(len(codes), bool)
        distinct = pc.unique(codes)
        distinct = distinct.filter(pc.invert(pc.is_null(distinct, nan_is_null=True)))
        values = labels.dictionary.take(distinct) if is_encoded else distinct
        marks = self._note(value.as_py() for value in values)
        positive = pc.is_in(codes, distinct.filter(pa.array(marks, pa.bool_())))
        missing = pc.is_null(codes, nan_is_null=True)
        return positive.to_numpy(zero_copy_only=False), missing.to_numpy(zero_copy_only=False)

    def _note(self, values: Iterable[Any]) -> list[bool]:
        """Records these labels, and tells which are positive."""
        marks = []
        for spelling in map(_spelling, values):
            self.seen.setdefault(_meaning(spelling), spelling)
            marks.append(_meaning(spelling) == self._positive_meaning)
            if len(self.seen) > _SHOWN:
                break
        self.check(final=False)
        return marks

    @property
    def element(self) -> int:
        """Which of a vector's two values is the positive class's, if `check_order` passes."""
        classes, positive = list(map(_meaning, self.options.classes)), self._positive_meaning
        if classes and positive not in classes:
            raise OptionError(
                f"Set `positive` to one of `classes`: {', '.join(self.options.classes)}."
            )
        return classes.index(positive) if classes else int(positive == 1)

    def check_order(self, score: str) -> None:
        """Only 0 and 1, or -1 and 1, tell in which order a model gave its classes."""
        met, classes = {*self.seen, self._positive_meaning}, self.options.classes
        if classes and not met <= set(map(_meaning, classes)):
            raise InputError(
                f"{self._holds}, but `classes` are {' and '.join(map(repr, classes))}."
            )
        if not classes and not any(met <= pair for pair in _PLAIN_PAIRS):
            raise InputError(
                f"Column {score!r} holds a value for each class, and the labels do not tell in "
                "which order. Give the labels in that order with `classes` (--class A --class B), "
                "and the positive one with `positive`."
            )

    @property
    def positive(self) -> str:
        options = self.options
        if options.positive_count:
            return options.positive_count
        fallback = "true" if "false" in map(str.lower, self.seen.values()) else "1"
        return self.seen.get(self._positive_meaning, options.positive or fallback)

    def check(self, final: bool) -> None:
        """Until the `final` check, other tasks may have seen more values to show in the message."""
        holds = self._holds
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
    def _holds(self) -> str:
        spellings = sorted(spelling[:SHOWN_CHARACTERS] for spelling in self.seen.values())
        shown = ", ".join(map(repr, spellings[:_SHOWN])) + ", ..." * (len(spellings) > _SHOWN)
        return f"The label column {self.options.label!r} holds {shown}"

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
