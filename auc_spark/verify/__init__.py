"""Checks a result's AUCs in two ways that share no arithmetic with the engine.

One sums every row's global rank, in plain Spark SQL or, with no JVM, in plain NumPy. The other
compares every positive with every negative, in the segments that are small enough.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from auc_spark.inputs import memory
from auc_spark.inputs.scores import open_scores
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.options import OURS, Options
from auc_spark.results import Result
from auc_spark.verify import local
from auc_spark.verify.audit import Audit, has_pairs

_WEIGHTED_TOLERANCE = 1e-9
# A model, a segment and, with more than two classes, a class and the one that it stands against.
Key = tuple[str, str, str | None, str | None]


def verify(table: Any, result: Result) -> list[Audit]:
    """An audit for every model, class and segment that the result or the table has."""
    options, slices = _with_slices_as_segments(result)
    tolerance = _WEIGHTED_TOLERANCE if options.weight else 0
    reported = {
        (row["model"], row["segment"], row.get("class"), row.get("other_class")): row["auc"]
        for name in (("metrics", "class_pairs") if has_pairs(options) else ("metrics",))
        for row in result.to_arrow(name).to_pylist()
    }
    scores = open_scores(table, options.on_evaluated_rows())
    if not scores.spark and not memory.fits(local.needed_bytes(scores, options)):
        scores = open_scores(table, replace(options.on_evaluated_rows(), engine="spark"))
    recomputed = local.recomputed
    if scores.spark:
        from auc_spark.verify.spark_sums import recomputed
    found: dict[Key, dict[str, Any]] = {}
    with explained_failures():
        for model, name, other, cross, segment, sums in recomputed(
            scores, options, result.info.models
        ):
            if cross not in slices:
                found[model, segment, name, other] = sums
            elif segment.endswith("=true"):
                found[model, slices[cross], name, other] = sums
    audits = {
        key: Audit(
            key[0], _place(*key[1:]), reported.get(key), **found.get(key, {}), tolerance=tolerance
        )
        for key in reported | found
    }
    means = _means(result.to_arrow("multiclass"), audits) if options.is_multiclass else []
    return [*audits.values(), *means]


def _with_slices_as_segments(result: Result) -> tuple[Options, dict[tuple[str, ...], str]]:
    """Derives a column from each slice's condition, and returns the conditions by their cross."""
    options = result.info.options
    found = result.to_arrow("slices")["condition"].unique().to_pylist() if options.explore else []
    columns = {f"{OURS}slice_{number}": condition for number, condition in enumerate(found)}
    slices: dict[tuple[str, ...], str] = {(name,): each for name, each in columns.items()}
    derive = {**options.derive, **columns}
    crosses = (*options.segments, *slices)
    return replace(options, explore=(), derive=derive, segments=crosses), slices


def _place(segment: str, name: str | None, other: str | None) -> str:
    return segment if name is None else f"{segment}: {name} against {other or 'the rest'}"


def _means(multiclass: pa.Table, audits: dict[Key, Audit]) -> Iterator[Audit]:
    """From the AUCs of the row ranks. A class or a pair that has none is left out."""
    terms: dict[tuple[str, str, str], list[tuple[float, float]]] = defaultdict(list)
    for (model, segment, _, other), audit in audits.items():
        sizes = (
            {"hand_till_auc": 1.0}
            if other
            else {"macro_auc": 1.0, "weighted_auc": float(audit.positives)}
        )
        for column, size in sizes.items() if audit.from_ranks is not None else ():
            terms[model, segment, column].append((audit.from_ranks or 0.0, size))
    for row in multiclass.to_pylist():
        for column in (c for c in ("macro_auc", "weighted_auc", "hand_till_auc") if c in row):
            own = terms[row["model"], row["segment"], column]
            mean = (
                sum(auc * size for auc, size in own) / sum(size for _, size in own) if own else None
            )
            yield Audit(
                row["model"],
                f"{row['segment']}: {column}",
                row[column],
                mean=mean,
                tolerance=_WEIGHTED_TOLERANCE,
            )
