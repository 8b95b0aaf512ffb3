"""What an analyzer says about its columns. Tables, gates, checks and the report all read this."""

import enum
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from auc_spark.metrics.columns import Array, ratio

# The columns that may go with a figure, and what each adds to the figure's label.
_COMPANIONS = {
    "se": "standard error",
    "low": "low",
    "high": "high",
    "p_value": "p-value",
    "p_adjusted": "adjusted p-value",
}


class Kind(enum.Enum):
    TEXT = pa.string()
    WHOLE = pa.int64()
    REAL = pa.float64()
    FLAG = pa.bool_()
    MAP = pa.map_(pa.string(), pa.string())
    NUMBER_MAP = pa.map_(pa.string(), pa.float64())
    RANGES = pa.list_(pa.list_(pa.float64()))
    # The analyzer gives twice the value, as a whole number.
    EXACT = pa.decimal128(38, 1)
    # The analyzer gives a key, and the table shows it on the model's own scale.
    SCORE = "score"
    # Rows, or under `weight` their weight.
    MASS = "mass"
    # A sum over rows, which under `weight` is weighted.
    WEIGHTED = "weighted"

    @property
    def is_number(self) -> bool:
        return self not in (Kind.TEXT, Kind.FLAG, Kind.MAP, Kind.NUMBER_MAP, Kind.RANGES)


class Better(enum.Enum):
    LOWER = enum.auto()
    NEITHER = enum.auto()
    HIGHER = enum.auto()
    # A ratio: twice as much is as bad as half as much.
    NEAR_ONE = enum.auto()
    NEAR_ZERO = enum.auto()

    def merit(self, values: Array) -> Array:
        """Grows as the figure gets better. Where neither way is better, it is the figure."""
        if self is Better.NEAR_ONE:
            with np.errstate(divide="ignore"):
                return -np.abs(np.log(np.maximum(values, 0)))
        if self is Better.NEAR_ZERO:
            return -np.abs(values)
        return -values if self is Better.LOWER else values

    def merit_se(self, values: Array, se: Array) -> Array:
        """The standard error of `merit`, from that of the figure."""
        return ratio(se, np.abs(values)) if self is Better.NEAR_ONE else se


class Basis(enum.Enum):
    """What a segment needs enough of before a figure of it can be judged."""

    BOTH_CLASSES = enum.auto()
    ROWS = enum.auto()
    SCORED_ROWS = enum.auto()
    EXPECTED_POSITIVES = enum.auto()
    # A count or a p-value means what it says in a segment of any size.
    NOTHING = enum.auto()


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind = Kind.REAL
    label: str = ""
    better: Better = Better.NEITHER
    basis: Basis = Basis.BOTH_CLASSES
    # Whether a gate may hold it to a limit. Only numbers can be.
    gated: bool = True
    # The option without which the table does not have this column.
    option: str = ""
    # True if it has the same value in rows that differ only in the table's own keys.
    repeats: bool = False
    # The column of `comparisons` that tests its difference from the baseline's, if one does.
    vs_baseline: str = ""
    # The names of its companions, or empty. Those that the table has are found by their
    # `prefix`, which by default is the figure's name and an underscore: `auc_se`, `auc_low`.
    prefix: str | None = None
    se: str = ""
    low: str = ""
    high: str = ""
    p_value: str = ""
    p_adjusted: str = ""
    # For a companion, the name of its figure.
    companion_of: str = ""
    # With `ratings`, each column of scores is followed by one of text, which names it here.
    rating_of: str = ""


def declare(names: str, kind: Kind = Kind.REAL, **traits: Any) -> list[Column]:
    """Columns that need no label of their own, such as a figure's companions."""
    return [Column(name, kind, **traits) for name in names.split()]


@lru_cache(maxsize=256)
def completed(columns: tuple[Column, ...]) -> dict[str, Column]:
    """A table's columns by name, with each figure linked to its companions, and all labelled."""
    found = {column.name: _with_defaults(column) for column in columns}
    for name in [column.name for column in columns]:
        for role, words in _COMPANIONS.items():
            figure = found[name]
            prefix = f"{name}_" if figure.prefix is None else figure.prefix
            other = getattr(figure, role) or prefix + role
            if other in found and other != name:
                link: dict[str, Any] = {role: other}
                found[name] = replace(figure, **link)
                found[other] = _as_companion(found[other], role, f"{figure.label}, {words}", figure)
    return found


def _with_defaults(column: Column) -> Column:
    return replace(
        column,
        label=column.label or column.name.replace("_", " ").capitalize(),
        basis=Basis.NOTHING if column.kind is Kind.WHOLE else column.basis,
        gated=column.gated and column.kind.is_number,
    )


def _as_companion(column: Column, role: str, label: str, figure: Column) -> Column:
    column = replace(column, label=label, companion_of=figure.name, repeats=figure.repeats)
    if role.startswith("p_"):
        return replace(column, basis=Basis.NOTHING)
    better = Better.LOWER if role == "se" else figure.better
    return replace(column, better=better, basis=figure.basis)
