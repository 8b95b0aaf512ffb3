"""Result tables of any size from binormal closed forms, to build a report without Spark.

Negatives score N(0, 1) and positives N(d, 1), so TPR = Phi(d + Phi^-1(FPR)) and AUC = Phi(d / √2).
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy.special import ndtr, ndtri

from auc_spark.options import Options
from auc_spark.results.result import RunInfo
from auc_spark.schema import OVERALL, table_schemas

Columns = dict[str, np.ndarray]


def binormal_result(
    segments: int, models: Sequence[str] = ("v1", "v2", "v3"), points: int = 800
) -> tuple[dict[str, pa.Table], RunInfo]:
    """A store x device cross in which one segment in fifty is weak."""
    random = np.random.default_rng(0)
    options = Options(
        label="label", scores=tuple(models), segments=(("store", "device"),), baseline=models[0]
    )
    values = [[("store", f"s{i // 4:05}"), ("device", f"d{i % 4}")] for i in range(segments)]
    names = [OVERALL, *(", ".join(map("=".join, pairs)) for pairs in values)]
    keys = pa.table(
        {
            "model": list(models) * len(names),
            "segmentation": np.repeat([OVERALL] + ["store,device"] * segments, len(models)),
            "segment": np.repeat(names, len(models)),
            "segment_values": pa.array(
                [pairs for pairs in [[], *values] for _ in models],
                pa.map_(pa.string(), pa.string()),
            ),
        }
    )
    counts = random.integers([500, 10_000], [5_000, 100_000], (segments, 2))
    counts = np.repeat(np.vstack([counts.sum(axis=0), counts]), len(models), axis=0)
    positives, negatives = counts[:, :1], counts[:, 1:]
    weak = np.repeat(np.arange(len(names)) % 50 == 49, len(models))[:, None]
    shift = np.where(weak, 0.6, 1.4) + random.normal(0, 0.02, weak.shape)

    def at(fpr: np.ndarray) -> Columns:
        # The jitter makes thresholds as hard to compress as real scores.
        threshold = -ndtri(fpr) + random.normal(0, 1e-4, (len(shift), len(fpr)))
        tp = np.maximum.accumulate(np.rint(positives * ndtr(shift - threshold)), axis=1)
        fp = np.maximum.accumulate(np.rint(negatives * ndtr(-threshold)), axis=1)
        rates = {"tpr": tp / positives, "fpr": fp / negatives}
        return {"threshold": np.clip(threshold, -9, 9), "tp": tp, "fp": fp, **rates}

    auc, error = ndtr(shift / np.sqrt(2)), 0.3 / np.sqrt(positives)
    difference = auc - np.repeat(auc[:: len(models)], len(models), axis=0)
    rules = ["youden", "max_f1", "min_cost", *np.repeat(["fpr", "overall_fpr", "tpr"], 3)]
    rules += ["top_share"] * 12
    edges = at(np.linspace(0, 1, 13))
    hull = np.linspace(0, 1, min(points, 60)) + 0 * shift
    hull[:, 1:-1] += random.uniform(0, 0.01, hull[:, 1:-1].shape)
    best = shift / 2 - ndtri(hull) * 1.6 / shift
    columns: dict[str, Columns] = {
        "metrics": {
            "rows": positives + negatives,
            "positives": positives,
            "negatives": negatives,
            **dict.fromkeys(["missing_label", "missing_score", "small_sample"], 0 * positives),
            "auc": auc,
            "auc_se": error,
            "auc_low": auc - 1.96 * error,
            "auc_high": auc + 1.96 * error,
            "ks": 2 * ndtr(shift / 2) - 1,
            "average_precision": auc**5,
            "partial_auc": (auc + 0.5) / 2,
        },
        "curves": at(np.linspace(0, 1, points) ** 2),
        "operating_points": {
            **at(np.linspace(0.001, 0.9, len(rules))),
            "rule": np.array([rules]),
            "target": np.linspace(0.001, 0.9, len(rules))[None],
        },
        "gains": {
            "score_from": edges["threshold"][:, :-1] - 1e-5,
            "score_to": edges["threshold"][:, 1:],
            "rows": np.diff(edges["tp"] + edges["fp"]),
            "positives": np.diff(edges["tp"]),
            "cumulative_tpr": edges["tpr"][:, 1:],
            "cumulative_fpr": edges["fpr"][:, 1:],
        },
        "cost_curves": {
            "probability_cost": hull,
            "expected_cost": hull * ndtr(best - shift) + (1 - hull) * ndtr(-best),
        },
        "comparisons": {
            "rows": positives + negatives,
            "difference": difference,
            "low": difference - 2.77 * error,
            "high": difference + 2.77 * error,
            "p_adjusted": np.minimum(1, 2 * segments * ndtr(-abs(difference) / (1.41 * error))),
            "dominance": np.array([["indistinct"]]),
        },
    }
    schemas = table_schemas(options)
    tables = {name: _table(schemas[name], keys, figures) for name, figures in columns.items()}
    challengers = np.arange(len(keys)) % len(models) > 0
    tables["comparisons"] = tables["comparisons"].filter(challengers)
    tables["breakdown"] = schemas["breakdown"].empty_table()
    rows = int(counts[0].sum())
    return tables, RunInfo(options, tuple(models), "1", counts[0, 0] / rows, rows)


def _table(schema: pa.Schema, keys: pa.Table, figures: Columns) -> pa.Table:
    """Each array has a row per key and a column per table row; unnamed columns are null."""
    width = max(array.shape[1] for array in figures.values())
    repeated = np.repeat(np.arange(len(keys)), width)

    def column(field: pa.Field) -> pa.Array:
        if field.name in keys.column_names:
            return keys[field.name].take(repeated).cast(field.type)
        if field.name not in figures:
            return pa.nulls(len(repeated), field.type)
        flat = np.broadcast_to(figures[field.name], (len(keys), width)).ravel()
        return pa.array(flat).cast(field.type)

    return pa.table([column(field) for field in schema], schema=schema)
