"""A bounded sample with as many positives as negatives, for each model.

It is a priority sample (Duffield, Lund and Thorup). A row's draw is the hash of its values, so
samples merge in any order, and equal rows are one row with their number.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from auc_spark.explore.conditions import comparable, numbers
from auc_spark.inputs import pairing
from auc_spark.inputs.names import role_of
from auc_spark.inputs.values import plain
from auc_spark.metrics.columns import Array, Columns, concat, fingerprints, only, take
from auc_spark.options import Options
from auc_spark.plan.chunks import NEGATIVE, POSITIVE, Reader

_UNNEEDED = ("segment", "unit", "amount", "id", "keep", "tick", "immature")
# Up to so many equal rows stand or fall together by their draw alone, wherever each of them lies.
_FEW_COPIES = 64


@dataclass(frozen=True)
class Bounds:
    rows_of_a_class: int = 2**16
    # Of the whole sample, and of the rows that wait to be sampled.
    cells: int = 2**24


class Drawn(NamedTuple):
    """One model's rows in the sample."""

    at: Array
    key: Array
    positive: Array
    # The mass of the table that a row stands for, and the variance that it adds to a total.
    mass: Array
    noise: Array
    # The number of the table's rows that it stands for.
    rows: Array


@dataclass(frozen=True)
class Sampler:
    reader: Reader
    bounds: Bounds

    @staticmethod
    def needed(columns: Iterable[str]) -> list[str]:
        return [name for name in columns if role_of(name) not in _UNNEEDED]

    def hashed(self, raw: pa.Table) -> pa.Table:
        """Checked rows, in the form of a sample."""
        table = self.reader.check(raw.select(self.needed(raw.column_names)))
        columns = {
            name: (comparable if role_of(name) == "explore" else plain)(table[name])
            for name in self.needed(table.column_names)
        }
        hashes = fingerprints({name: _bits(column) for name, column in columns.items()})
        return pa.table(columns | {"hash": hashes, "copies": np.ones(len(table), np.int64)})

    def of_raw(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        size = 2**16
        parts = (table.slice(at, size) for table in tables for at in range(0, len(table), size))
        return self.merged(map(self.hashed, parts))

    def merged(self, samples: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """One sample, or none if there are no rows."""
        kept: list[pa.Table] = []
        waiting = 0
        for table in filter(len, samples):
            kept.append(table)
            waiting += table.num_rows * table.num_columns
            if waiting >= self.bounds.cells:
                kept = [self._thinned(kept)]
                waiting = 0
        if kept:
            yield self._thinned(kept) if waiting else kept[0]

    def drawn(self, sample: pa.Table) -> dict[str, Drawn]:
        found = {}
        copies = sample["copies"].to_numpy()
        for model, rows in self._chosen(sample).items():
            count = copies[rows["at"]] * rows.get("count", np.ones(1))
            chance = rows["chance"]
            weight = rows.get("weight", np.ones(1))
            weight = weight / weight.max(initial=0)
            mass = weight * count / chance
            noise = mass * (weight + mass * (1 - chance))
            found[model] = Drawn(
                rows["at"], rows["key"], rows["positive"], mass, noise, count / chance
            )
        return found

    def _thinned(self, tables: list[pa.Table]) -> pa.Table:
        table = _joined(tables)
        codes, hashes = pd.factorize(table["hash"].to_numpy())
        if len(hashes) < len(table):
            copies = np.bincount(codes, table["copies"].to_numpy()).astype(np.int64)
            is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
            table = table.filter(is_first).drop_columns("copies").append_column("copies", [copies])
        is_kept = np.zeros(len(table), bool)
        for rows in self._chosen(table).values():
            is_kept[rows["at"]] = True
        return table.filter(is_kept)

    def _chosen(self, table: pa.Table) -> dict[str, Columns]:
        """By model: the first rows of each class by their draws, and the `chance` that each had."""
        options = self.reader.options
        used = self._used(table)
        row_sets = max(1, len(used) if "model" in table.column_names else len(options.labels))
        cells = 2 * (row_sets + len(options.only)) * table.num_columns
        most = min(self.bounds.rows_of_a_class, self.bounds.cells // cells)
        draws = (table["hash"].to_numpy().view(np.uint64) + 1.0) / 2**64
        copies = table["copies"].to_numpy()
        copies = np.where(copies > _FEW_COPIES, copies, 1).astype(float)
        for model, rows in used.items():
            size = copies[rows["at"]] * rows.get("weight", 1) * rows.get("count", 1)
            priority = draws[rows["at"]] / size
            last = np.full(2, np.inf)
            for label in (NEGATIVE, POSITIVE):
                if len(own := priority[rows["positive"] == label]) >= most:
                    last[label] = np.partition(own, most - 1)[most - 1]
            limit = last[rows["positive"].view(np.uint8)]
            rows["chance"] = np.minimum(1, limit * size)
            used[model] = take(rows, priority <= limit)
        return used

    def _used(self, table: pa.Table) -> dict[str, Columns]:
        """Each model's rows, as the engine reads them. Their places ride along as the unit."""
        unneeded = ("segments", "protected", "amount", "every", "label_delay", "fold", "mistakes")
        defaults = {name: getattr(Options(), name) for name in (*unneeded, "keep", "swaps")}
        options = replace(self.reader.options, **defaults, unit="at")
        reader = replace(self.reader, options=options, check=lambda checked: checked)
        parts: dict[str, list[Columns]] = {}
        table = table.drop_columns(["hash", "copies"])
        table = table.select([name for name in table.column_names if role_of(name) != "explore"])
        for chunk in reader.chunks([table.append_column("unit", [np.arange(len(table))])]):
            for ranking, key in chunk.keys.items():
                outcome = chunk.outcomes[ranking]
                rows = {"at": chunk.rows["unit"], "key": key, "positive": outcome == POSITIVE}
                rows |= only(chunk.rows, "weight", "count")
                if (is_used := outcome <= POSITIVE).any():
                    parts.setdefault(ranking.model, []).append(take(rows, is_used))
        return {model: concat(own) for model, own in parts.items()}


def _joined(tables: list[pa.Table]) -> pa.Table:
    """Files may differ in a column's type: labels are then spelt out, and numbers widened."""
    labels = [name for name in tables[0].column_names if role_of(name) == "label"]
    rest = [table.drop_columns(labels) for table in tables]
    whole = pa.concat_tables(rest, promote_options="permissive")
    for name in labels:
        whole = whole.add_column(0, name, pairing.joined([t.select([name]) for t in tables])[name])
    return whole.select(tables[0].column_names)


def _bits(column: pa.Array) -> Array:
    if pa.types.is_string(column.type):
        encoded = column.dictionary_encode("encode")
        texts = encoded.dictionary.fill_null("\0").to_numpy(False)
        return pd.util.hash_array(texts, categorize=False).take(encoded.indices.to_numpy())
    found = numbers(column.cast(pa.int8()) if pa.types.is_boolean(column.type) else column)
    found = found.astype(float, copy=False)
    return np.where(column.is_null().to_numpy(False), np.nan, found) if column.null_count else found
