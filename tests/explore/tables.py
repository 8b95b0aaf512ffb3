"""Seeded tables whose model ranks well, except in the rows that a test breaks."""

import numpy as np
import pyarrow as pa

import auc_spark


def features(rows, columns=4, seed=0):
    random = np.random.default_rng([seed, 1])
    return {f"f{i}": random.standard_normal(rows) for i in range(columns)}


def scored(columns, broken=False, seed=0, rate=0.3):
    """`y`, and `s` with an AUC of 0.86 or, where `broken`, of 0.5."""
    random = np.random.default_rng([seed, 2])
    rows = len(next(iter(columns.values())))
    y = random.random(rows) < rate
    signal = np.where(broken, random.random(rows) < rate, y)
    return {"y": y, "s": 1.5 * signal + random.standard_normal(rows), **columns}


def explored(table, **options):
    options = {"label": "y", "scores": "s", "explore": "*", "engine": "local"} | options
    return auc_spark.evaluate(pa.table(table), **options)


def slices_of(table, **options):
    return explored(table, **options).to_arrow("slices").to_pylist()


def weak(slices):
    return [row["condition"] for row in slices if row["p_adjusted"] < 0.05]
