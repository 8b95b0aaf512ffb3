"""What each further analysis costs, in the local runtime, where no transport hides it."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from sklearn.metrics import roc_auc_score

import auc_spark
from auc_spark import analyzers
from auc_spark.analyzers.calibration_fit import CalibrationFit
from auc_spark.analyzers.expected_auc import ExpectedAuc
from auc_spark.analyzers.precision_interval import AveragePrecisionInterval
from auc_spark.analyzers.score_bands import ScoreBands
from benchmarks.contest import Bench, evaluated
from benchmarks.data import MODELS
from benchmarks.headline import B
from benchmarks.peers import Answers

CLASSES = 6


def run(bench: Bench) -> None:
    folder = bench.folder("plain")

    def b(**more: object) -> Answers:
        return evaluated(folder, **B, **more)

    def b_without(*kinds: type, **more: object) -> Callable[[], Answers]:
        others = tuple(kind for kind in analyzers.ANALYZERS if kind not in kinds)
        return partial(patch.object(analyzers, "ANALYZERS", others)(b), **more)

    with tempfile.TemporaryDirectory() as out:
        auc_spark.evaluate(folder, label="label", **B).save(out)
        additions = {
            "calibration": partial(b, probabilities=MODELS),
            "a saved reference": partial(b, reference=out),
            "a paired baseline": partial(b, baseline="v1"),
            "protected groups": partial(b, protected="country"),
        }
        # A job without one of its parts, and the title of the whole job. Of the back-tests, only
        # the fit does work for each row.
        parts = {
            "expected_auc": (b_without(ExpectedAuc), "B"),
            "average precision's interval": (b_without(AveragePrecisionInterval), "B"),
            "the saved score bands": (b_without(ScoreBands), "B"),
            "the back-tests": (b_without(CalibrationFit, probabilities=MODELS), "calibration"),
        }
        lesser = {title: job for title, (job, _) in parts.items()}
        seconds = bench.in_turns({"B": b} | additions | lesser)
    print(f"\nB takes {seconds['B']:.2f} s")
    for title, (_, whole) in parts.items():
        print(f"  {title}: {seconds[whole] / seconds[title] - 1:+.0%} to the rest of {whole}")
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
