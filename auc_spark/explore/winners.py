"""Picks from the sample the few slices that are then ranked on all rows."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from auc_spark.explore.axes import Axis, Unsearchable, axis_of
from auc_spark.explore.conditions import Slice
from auc_spark.explore.sample import Drawn, Sampler
from auc_spark.explore.search import Found, Rows, Search
from auc_spark.metrics.columns import Array

MOST_OF_A_MODEL = 10
MOST_OF_ALL = 40
# So many are ranked though the sample leaves them in doubt, since all rows may settle it.
_LONG_SHOTS = 3
# A long shot only echoes an earlier slice if the rows that they share add this much to its merit.
_BORROWED = 1.0
# Of the rows that are in either of two slices, near-copies have this share in both.
_NEAR_COPY = 0.5
_SAME_FOR_TWO_MODELS = 0.9


class Winner(NamedTuple):
    slice: Slice
    # For each model that it is weak for, how many slices it was chosen among.
    choices: dict[str, float]


def winners_in(
    sample: pa.Table, sampler: Sampler, names: Mapping[str, str]
) -> tuple[list[Winner], dict[str, str]]:
    """The winners, and why each column that was passed over was."""
    # In the order of the hashes, nothing hangs on how the rows were partitioned.
    sample = sample.take(sample["hash"].to_numpy().argsort())
    drawn = dict(sorted(sampler.drawn(sample).items()))
    drawn = {model: own for model, own in drawn.items() if 0 < own.positive.mean() < 1}
    if not drawn:
        return [], {}
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        made = list(pool.map(partial(_axis, sample, drawn), names, names.values()))
        search = Search([axis for axis in made if isinstance(axis, Axis)])
        least_class = max(2, sampler.reader.options.min_class_size)
        lists = pool.map(lambda own: list(_of_model(search, own, least_class)), drawn.values())
        by_model = [[(m, found) for found in own] for m, own in zip(drawn, lists, strict=True)]
    skipped = {n: why for n, why in zip(names.values(), made, strict=True) if isinstance(why, str)}
    return _merged(search, by_model), skipped


def _merged(search: Search, by_model: list[list[tuple[str, Found]]]) -> list[Winner]:
    """The models take turns, and share a slice that is much the same for them."""
    models = len(by_model)
    winners: list[tuple[Winner, Array]] = []
    for model, found in filter(None, chain.from_iterable(zip_longest(*by_model))):
        inside = search.holds(found.parts)
        same = (w for w, theirs in winners if _overlap(inside, theirs) >= _SAME_FOR_TWO_MODELS)
        if winner := next(same, None):
            winner.choices[model] = next(iter(winner.choices.values()))
        elif len(winners) < max(MOST_OF_ALL, models):
            conditions = (search.axes[a].condition(number) for a, number in sorted(found.parts))
            choices = {model: search.choices(found.parts) * models}
            winners.append((Winner(Slice(tuple(conditions)), choices), inside))
    return [winner for winner, _ in winners]


def _axis(sample: pa.Table, drawn: Mapping[str, Drawn], column: str, name: str) -> Axis | str:
    rows = sample["copies"].to_numpy().astype(float)
    if "count" in sample.column_names:
        rows *= sample["count"].to_numpy()
    table_rows = max(own.rows.sum() for own in drawn.values())
    try:
        return axis_of(column, name, sample[column].combine_chunks(), rows, table_rows)
    except Unsearchable as reason:
        return str(reason)


def _of_model(search: Search, drawn: Drawn, least_class: int) -> Iterator[Found]:
    if not search.axes:
        return
    earlier: list[Array] = []
    long_shots = 0
    rows = Rows.of(drawn, least_class)
    for found in islice(search.weakest(rows), 2 * MOST_OF_A_MODEL):
        inside = search.holds(found.parts)[drawn.at]
        # On all rows, a long shot could pass by those that it shares with an earlier slice.
        is_echo = found.merit < 0 and search.merit(rows, found.parts) > found.merit + _BORROWED
        if not is_echo and all(_overlap(inside, theirs) < _NEAR_COPY for theirs in earlier):
            yield found
            earlier.append(inside)
        long_shots += found.merit < 0
        if long_shots == _LONG_SHOTS or len(earlier) == MOST_OF_A_MODEL:
            return


def _overlap(one: Array, other: Array) -> float:
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)
