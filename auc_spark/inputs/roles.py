"""The fourth stage: says which of the queried table's columns is the label, a score, and so on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from auc_spark.inputs.names import InputColumn, Wanted, label_column, role_of
from auc_spark.options import Options


class Queried(Protocol):
    @property
    def columns(self) -> Sequence[InputColumn]: ...

    def can_explore(self, position: int) -> bool: ...


@dataclass(frozen=True)
class Roles:
    # Both by the canonical names of `RowCheck`.
    positions: Mapping[str, int]
    columns: Mapping[str, InputColumn]
    # By the user's name: why a column that `explore` matches cannot be searched.
    unexplored: Mapping[str, str]

    @property
    def explored(self) -> dict[str, str]:
        """The user's name of each `explore_N`."""
        return {ours: c.name for ours, c in self.columns.items() if role_of(ours) == "explore"}


def choose_roles(table: Queried, wanted: Wanted) -> Roles:
    columns = table.columns
    matches = replace(wanted, derive={}).selection([column.name for column in columns])
    positions = {
        ours: at
        for ours, at in matches.items()
        if role_of(ours) != "explore" or table.can_explore(at)
    }
    skipped = [columns[at].name for ours, at in matches.items() if ours not in positions]
    return Roles(
        positions,
        {ours: columns[at] for ours, at in positions.items()},
        dict.fromkeys(skipped, "not a number, a date or text"),
    )


def filters_of(canonical: str, options: Options) -> list[str]:
    """The `only_N` of the models that use this score or label; none if one of them takes all rows.

    In the rows that no such filter keeps, the column is not looked at.
    """
    own = canonical.partition("#")[0]
    filters = []
    for i, model in enumerate(options.scores if options.only else ()):
        labels = options.labels if options.is_multilabel else [options.label_of(model)]
        is_its_label = own in [label_column(options, name) for name in labels]
        if is_its_label or own.split("_")[:2] == ["score", str(i)]:
            if model not in options.only:
                return []
            filters.append(f"only_{i}")
    return filters
