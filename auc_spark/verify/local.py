"""The rank sums and the pair counts of every segment, one segment at a time in plain NumPy."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from auc_spark.analyzers.schema import OVERALL
from auc_spark.inputs import pairing
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.names import label_column
from auc_spark.inputs.scores import Scores
from auc_spark.inputs.values import plain
from auc_spark.metrics.columns import Array, Columns, narrow, take
from auc_spark.options import Options
from auc_spark.plan import segments
from auc_spark.verify.audit import PAIR_BUDGET, WORKING_ROWS, Recomputed, has_pairs

# So many pairs are compared at once.
_BLOCK = 2**22
# What a row takes in one ranking, and what its count takes in Python's integers.
_RANKED_BYTES, _COUNT_BYTES = 50, 250


def needed_bytes(scores: Scores, options: Options) -> int:
    """All checked rows are held, and one ranking of them is sorted and cut at a time."""
    rankings = len(options.scores) * options.rankings_of_a_model
    columns = rankings + len(options.segment_columns) + len(options.crosses) + 3
    # Each row also stands in a pair of classes for each other class.
    copies = 3 + (len(options.classes) if has_pairs(options) else 0)
    row_bytes = 8 * columns + _RANKED_BYTES * copies + _COUNT_BYTES * bool(options.count)
    return sum(piece.rows for piece in scores.pieces) * row_bytes


def recomputed(scores: Scores, options: Options, models: tuple[str, ...]) -> Iterator[Recomputed]:
    table = pairing.joined([scores.check(raw) for piece in scores.pieces for raw in piece.read()])
    table, mass = _with_mass(table, options)
    names = {cross: _segment_names(table, cross, options) for cross in options.crosses}
    for model in models:
        for name, others, rows in _rankings(table, mass, model, scores, options):
            for cross in options.crosses:
                found = list(_segments(rows, names[cross], others))
                for (segment, other, own), fits in zip(found, _within_budget(found), strict=True):
                    sums = _rank_sums(own, is_shown=not cross and not others)
                    sums |= _pair_counts(own) if fits else {}
                    yield Recomputed(model, name, other, cross, segment, sums)


def _with_mass(table: pa.Table, options: Options) -> tuple[pa.Table, Array]:
    """Counts are Python's integers, whose products cannot overflow."""
    copies = table["count"].to_numpy() if options.count else np.ones(len(table), np.int64)
    if options.positive_count:
        positives = table["positive_count"].to_numpy()
        labels = np.repeat([True, False], len(table))
        table = pa.concat_tables([table, table]).append_column("label", [labels])
        copies = np.concatenate([positives, copies - positives])
    if options.weight:
        return table, table["weight"].to_numpy() * copies
    return table, copies.astype(object) if options.count else copies


def _segment_names(table: pa.Table, cross: tuple[str, ...], options: Options) -> pa.Array:
    """Each row's, as a dictionary."""
    columns = [table[name] for name in segments.table_columns(cross, options)]
    codes = np.zeros(len(table), np.int64)
    for column in columns:
        encoded = plain(column).dictionary_encode("encode")
        codes, _ = pd.factorize(codes * len(encoded.dictionary) + encoded.indices.to_numpy())
    _, firsts = np.unique(codes, return_index=True)
    values = [plain(column.take(firsts)) for column in columns]
    names = segments.names(cross, values) if cross else pa.array([OVERALL])
    return pa.DictionaryArray.from_arrays(narrow(codes), names)


def _rankings(
    table: pa.Table, mass: Array, model: str, scores: Scores, options: Options
) -> Iterator[tuple[str | None, dict[str, int], Columns]]:
    """For each class: its name, the codes of the classes that it is paired with, and its rows."""
    number = scores.models.index(model) if scores.models else 0
    is_own = mass > 0
    if not scores.models:
        is_own &= plain(table["model"]).to_numpy(False) == model
    if model in options.only:
        is_own &= table[f"only_{number}"].to_numpy()
    sign = -1 if model in options.lower_is_positive else 1
    is_paired = has_pairs(options)
    for code, name in enumerate(options.classes if options.is_multiclass else [None]):
        label = options.label_of(model, code)
        read = Labels.codes if is_paired else Labels.classify
        truth, is_unlabelled = read(Labels(options, label), table[label_column(options, label)])
        column = f"score_{number}" if name is None else f"score_{number}_{code}"
        score = sign * table[column].cast(pa.float64()).to_numpy()
        rows = {"at": np.arange(len(table)), "score": score, "mass": mass, "class": truth}
        rows["positive"] = truth == code if is_paired else truth
        others = {other: k for k, other in enumerate(options.classes) if is_paired and k != code}
        yield name, others, take(rows, is_own & ~is_unlabelled & ~np.isnan(score))


def _segments(
    rows: Columns, names: pa.Array, others: dict[str, int]
) -> Iterator[tuple[str, str | None, Columns]]:
    """The rows of each segment by rising score: against the rest, and against each other class."""
    codes = names.indices.to_numpy()[rows["at"]]
    order = np.lexsort((rows["score"], codes))
    for members in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else ():
        own, segment = take(rows, members), names.dictionary[codes[members[0]]].as_py()
        yield segment, None, own
        for other, code in others.items():
            if (is_paired := own["positive"] | (own["class"] == code)).any():
                yield segment, other, take(own, is_paired)


def _within_budget(found: list[tuple[str, str | None, Columns]]) -> Array:
    """Marks the smallest, until their pairs reach the budget."""
    pairs = np.array([own["positive"].sum() * (~own["positive"]).sum() for *_, own in found], float)
    order = pairs.argsort(kind="stable")
    fits = np.empty(len(pairs), bool)
    fits[order] = pairs[order].cumsum() <= PAIR_BUDGET
    return fits


def _rank_sums(rows: Columns, is_shown: bool) -> dict[str, Any]:
    score, mass, positive = rows["score"], rows["mass"], rows["positive"]
    running = np.concatenate([[0], mass.cumsum()])
    # A row's rank is midway between the mass below its score and the mass up to it.
    bounds = running[score.searchsorted(score)] + running[score.searchsorted(score, "right")]
    found: dict[str, Any] = {
        "positives": _exact(mass[positive].sum()),
        "negatives": _exact(mass[~positive].sum()),
    }
    # The 1 of each rank is added only now, since it would swamp small weights.
    found["rank_sum"] = (_exact((mass * bounds)[positive].sum()) + found["positives"]) / 2
    if is_shown and len(score) <= WORKING_ROWS:
        working = (score, positive, mass, (bounds + 1) / 2)
        found["rows"] = sorted(zip(*(each.tolist() for each in working), strict=True))
    return found


def _pair_counts(rows: Columns) -> dict[str, Fraction]:
    positives, negatives = take(rows, rows["positive"]), take(rows, ~rows["positive"])
    # The negatives' mass is below 2^53, so its sums are exact in doubles, which are quick.
    against = negatives["mass"].astype(float)
    step = max(1, _BLOCK // max(len(against), 1))
    found = {"concordant": Fraction(0), "tied": Fraction(0)}
    for at in range(0, len(positives["score"]), step):
        some = take(positives, slice(at, at + step))
        for name, test in (("concordant", np.greater), ("tied", np.equal)):
            beaten = test(some["score"][:, None], negatives["score"]) @ against
            if some["mass"].dtype != float:
                beaten = beaten.astype(np.int64).astype(some["mass"].dtype)
            found[name] += _exact((some["mass"] * beaten).sum())
    return found


def _exact(total: Any) -> Fraction:
    return Fraction(total.item() if isinstance(total, np.generic) else total)
