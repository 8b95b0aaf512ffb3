"""What each further analysis costs, in the local runtime, where no transport hides it."""

import tempfile
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark import analyzers
from auc_spark.analyzers.expected_auc import ExpectedAuc
from benchmarks.contest import Bench, evaluated
from benchmarks.data import MODELS
from benchmarks.headline import B
from benchmarks.peers import Answers

CLASSES = 6


def run(bench: Bench) -> None:
    folder = bench.folder("plain")
    others = tuple(kind for kind in analyzers.ANALYZERS if kind is not ExpectedAuc)

    def b(**more: object) -> Answers:
        return evaluated(folder, **B, **more)

    with tempfile.TemporaryDirectory() as out:
        auc_spark.evaluate(folder, label="label", **B).save(out)
        additions = {
            "calibration and a saved reference": partial(b, probabilities=MODELS, reference=out),
            "a paired baseline": partial(b, baseline="v1"),
            "protected groups": partial(b, protected="country"),
        }
        without = patch.object(analyzers, "ANALYZERS", others)(b)
        seconds = bench.in_turns({"B": b, "without": without} | additions)
    print(f"\nB takes {seconds['B']:.2f} s")
    print(f"  expected_auc adds {seconds['B'] / seconds['without'] - 1:.0%} to the rest")
    for title in additions:
        print(f"  {title}: {seconds[title] / seconds['B'] - 1:+.0%}", flush=True)
    _classes(bench)


def _classes(bench: Bench) -> None:
    random = np.random.default_rng(0)
    y = random.integers(CLASSES, size=bench.rows // 10)
    odds = np.exp(random.standard_normal((len(y), CLASSES)) + 1.5 * np.eye(CLASSES)[y])
    p, names = odds / odds.sum(axis=1, keepdims=True), [f"p{k}" for k in range(CLASSES)]
    table = pa.table({"y": y, "first": y == 0} | dict(zip(names, p.T.copy(), strict=True)))

    def ours() -> Answers:
        result = auc_spark.evaluate(table, label="y", classes=range(CLASSES), scores={"m": names})
        (row,) = result.to_arrow("multiclass").to_pylist()
        return {("ovr", ""): row["macro_auc"], ("ovo", ""): row["hand_till_auc"]}

    def binary() -> Answers:
        auc_spark.evaluate(table, label="first", scores=names)
        return {}

    bench.contest(f"{CLASSES} classes, {len(y):,} rows", ours, {f"{CLASSES} binary models": binary})
    replace(bench, warm_ups=0, repeats=1).contest(
        "The same, one run each",
        ours,
        {
            "scikit-learn, ovr and ovo": lambda: {
                (way, ""): roc_auc_score(y, p, multi_class=way) for way in ("ovr", "ovo")
            }
        },
    )
