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
from auc_spark.spark.arrow import in_one_piece

_SHOWN = 8
_PLAIN_PAIRS = ({Decimal(1), Decimal(0)}, {Decimal(1), Decimal(-1)})


@dataclass
class Labels:
    options: Options
    # The user's column, if it is not the first of `options.labels`.
    name: str | None = None
    # A spelling of each class seen so far.
    seen: dict[Decimal | str, str] = field(default_factory=dict)

    @property
    def classes(self) -> tuple[str, ...]:
        """The values that the label may take. With several labels, the classes are their names."""
        return () if self.options.is_multilabel else self.options.classes

    def classify(self, labels: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
        """Marks the positive rows, and those without a label."""
        labels = in_one_piece(labels)
        is_encoded = pa.types.is_dictionary(labels.type)
        codes = labels.indices if is_encoded else labels
        if two := _two_values(codes):
            ends, is_higher = two
            low, high = self._note(labels.dictionary[n].as_py() if is_encoded else n for n in ends)
            if low == high:
                return np.full(len(codes), low), np.zeros(len(codes), bool)
            return is_higher if high else ~is_higher, np.zeros(len(codes), bool)
        distinct = pc.unique(codes)
        distinct = distinct.filter(pc.invert(pc.is_null(distinct, nan_is_null=True)))
        values = labels.dictionary.take(distinct) if is_encoded else distinct
        marks = self._note(value.as_py() for value in values)
        positive = pc.is_in(codes, distinct.filter(pa.array(marks, pa.bool_())))
        missing = pc.is_null(codes, nan_is_null=True)
        return positive.to_numpy(zero_copy_only=False), missing.to_numpy(zero_copy_only=False)

    def codes(self, labels: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
        """Each row's position in `classes`, 0 where it has no label, and those rows."""
        labels = in_one_piece(labels)
        ends = pc.min_max(labels).as_py() if pa.types.is_signed_integer(labels.type) else {}
        if (most := ends.get("max")) is not None and ends["min"] >= 0 and most < 2**16:
            indices, values = labels, pa.array(np.arange(most + 1))
        else:
            labels = labels if pa.types.is_dictionary(labels.type) else labels.dictionary_encode()
            indices, values = labels.indices, labels.dictionary
        places = {_meaning(name): place for place, name in enumerate(self.options.classes)}
        missing, outside = 254, 255
        numbers = indices.cast(pa.int64()).fill_null(-1) if indices.null_count else indices
        numbers = numbers.to_numpy()
        # A dictionary may have millions of values that no row has.
        seen = np.unique(numbers[numbers >= 0]) if len(values) > 2**12 else np.arange(len(values))
        table = np.full(len(values) + 1, outside, np.uint8)
        table[-1] = missing
        for at, value in zip(seen, values.take(seen).to_pylist(), strict=True):
            is_missing = value is None or value != value
            table[at] = missing if is_missing else places.get(_meaning(_spelling(value)), outside)
        codes = table[numbers]
        if (highest := codes.max(initial=0)) == outside:
            raise self._outside(_spelling(values[int(numbers[codes.argmax()])].as_py()))
        unlabelled = codes == missing
        return np.where(unlabelled, np.uint8(0), codes) if highest == missing else codes, unlabelled

    def _outside(self, spelling: str) -> InputError:
        return InputError(
            f"The label column {self._name!r} holds {spelling[:SHOWN_CHARACTERS]!r}, but `classes` "
            f"are {', '.join(map(repr, self.options.classes))}."
        )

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
        classes = list(map(_meaning, self.options.classes))
        positive = self._positive_meaning
        if classes and positive not in classes:
            raise OptionError(
                f"Set `positive` to one of `classes`: {', '.join(self.options.classes)}."
            )
        return classes.index(positive) if classes else int(positive == 1)

    def check_order(self, score: str) -> None:
        """Only 0 and 1, or -1 and 1, tell in which order a model gave its classes."""
        met = {*self.seen, self._positive_meaning}
        if not self.options.classes and not any(met <= pair for pair in _PLAIN_PAIRS):
            raise InputError(
                f"Column {score!r} holds a value for each class, and the labels do not tell in "
                "which order. Give the labels in that order with `classes` (--class A --class B), "
                "and the positive one with `positive`."
            )

    @property
    def positive(self) -> str:
        options = self.options
        if options.positive_count or options.is_multiclass:
            return options.positive_count or "each class"
        fallback = "true" if "false" in map(str.lower, self.seen.values()) else "1"
        return self.seen.get(self._positive_meaning, options.positive or fallback)

    def check(self, final: bool) -> None:
        """Until the `final` check, other tasks may have seen more values to show in the message."""
        holds, classes = self._holds, set(map(_meaning, self.classes))
        for meaning in self.seen.keys() - classes if classes else ():
            raise self._outside(self.seen[meaning])
        if len(classes) > 2:
            return
        if len(self.seen) > 2:
            raise InputError(
                f"{holds}, but a label has two values. Use `where` or `derive`, or give a score "
                "for each of `classes`."
            )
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
        shown = ", ".join(map(repr, spellings[:_SHOWN]))
        more = ", ..." if len(spellings) > _SHOWN else ""
        return f"The label column {self._name!r} holds {shown}{more}"

    @property
    def _name(self) -> str | None:
        return self.name or next(iter(self.options.labels), None)

    @property
    def _positive_meaning(self) -> Decimal | str:
        return _meaning(self.options.positive or "1")


def _two_values(labels: pa.Array) -> tuple[tuple[Any, Any], Array] | None:
    """The least and the greatest, and which rows have the latter. None if there are others.

    Hashing the labels would take ten times as long.
    """
    if labels.null_count or not len(labels) or not pa.types.is_primitive(labels.type):
        return None
    numbers = labels.to_numpy(zero_copy_only=False)
    least, most = numbers.min().item(), numbers.max().item()
    is_most = numbers if numbers.dtype == bool and most else numbers == most
    are_neighbours = not isinstance(least, float) and most - least <= 1
    if are_neighbours or (is_most | (numbers == least)).all():
        return (least, most), is_most
    return None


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
