"""Whether the findings name the planted cause, and none where there is none. Seeded."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

import auc_spark
from benchmarks.contest import Bench

RUNS, ROWS = 100, 60_000
OPTIONS = {"label": "y", "scores": "s"}
BANDS = {"segments": ["score_band", "feature_bin", "shop"]}


def run(bench: Bench) -> None:
    print(f"\nFindings, in {RUNS} runs of {ROWS:,} rows each")
    _tell("a healthy model in bands: weak segments", _weak_segments)
    _tell("a broken segment of 300 positives: first in the list", _first_flagged)
    _tell("a shift of population reads as", lambda random: _change(random, shift=1))
    _tell("a decay reads as", lambda random: _change(random, decay=0.35))
    _tell("no change reads as", _change)


def _tell(title: str, outcome: Callable[[np.random.Generator], object]) -> None:
    seen = Counter(outcome(np.random.default_rng(seed)) for seed in range(RUNS))
    shares = ", ".join(f"{value} in {runs / RUNS:.0%}" for value, runs in seen.most_common())
    print(f"  {title}: {shares}", flush=True)


def _table(random: np.random.Generator, shift: float = 0, decay: float = 0) -> pd.DataFrame:
    """`shift` narrows the strongest feature. `decay` hands that share of the risk to noise."""
    feature = random.normal(0.3 * shift, 1 - 0.4 * shift, ROWS)
    score = 1.5 * feature + 0.5 * random.standard_normal(ROWS)
    risk = (1 - decay) ** 0.5 * score + decay**0.5 * score.std() * random.standard_normal(ROWS)
    return pd.DataFrame(
        {
            "y": random.random(ROWS) < 1 / (1 + np.exp(2.5 - risk)),
            "s": score,
            "score_band": pd.qcut(score, 10, labels=False),
            "feature_bin": pd.qcut(feature, 10, labels=False),
            "shop": random.integers(5, size=ROWS),
        }
    )


def _weak_segments(random: np.random.Generator) -> str:
    findings = auc_spark.evaluate(_table(random), **OPTIONS, **BANDS).findings
    return "some" if any(finding.kind in ("weak", "inverted") for finding in findings) else "none"


def _first_flagged(random: np.random.Generator) -> str:
    table = _table(random)
    broken = table.y.cumsum() <= 300
    table.loc[broken, "shop"] = 99
    table.loc[broken, "y"] = random.permutation(table.y[broken])
    flagged = auc_spark.evaluate(table, **OPTIONS, **BANDS).report.flagged_segments
    return "it" if flagged[:1] == ["shop=99"] else "another"


def _change(random: np.random.Generator, **fault: float) -> str:
    reference = auc_spark.evaluate(_table(random), **OPTIONS)
    result = auc_spark.evaluate(_table(random, **fault), **OPTIONS, reference=reference)
    kinds = (finding.kind for finding in result.findings if "change" in finding.kind)
    return next(kinds).removeprefix("change_of_").replace("_", " ")
