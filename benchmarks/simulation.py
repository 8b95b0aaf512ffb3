"""Whether the intervals, tests and dominance verdicts are right as often as they claim.

Each replication is one segment of a seeded table. Both models are calibrated and equally good by
construction. Where a true value has no closed form, it is that of all replications pooled.
"""

import numpy as np
import pandas as pd
from scipy.stats import norm

import auc_spark
from benchmarks.contest import Bench

REPLICATIONS = 2000
USERS, ROWS_PER_USER = 200, 10
DESIGNS = {
    "plain": {},
    "weight": {"weight": "weight"},
    "unit": {"unit": "user"},
    "both": {"weight": "weight", "unit": "user"},
}
THRESHOLD = 0.4


def run(bench: Bench) -> None:
    print(f"\nHow often the 95% interval covers, in {REPLICATIONS:,} replications")
    shares = {name: _coverage(design, design) for name, design in DESIGNS.items()}
    shares["unit left out"] = _coverage(DESIGNS["unit"], {})
    print((100 * pd.DataFrame(shares)).round(1).to_string(na_rep="-"), flush=True)

    random = np.random.default_rng(1)
    for rows, replications in ((2000, REPLICATIONS), (2_000_000, 10)):
        # Independent errors are the hard case: the curves of correlated models differ less.
        y = random.random(rows * replications) < 0.2
        table = {"replication": np.arange(len(y)) // rows, "y": y}
        table |= {m: random.normal(gap * y) for m, gap in (("a", 1), ("equal", 1), ("better", 1.2))}
        result = _evaluated(pd.DataFrame(table), ["a", "equal", "better"], paired=False)
        print(f"\nDominance, {replications:,} replications of {rows:,} rows")
        for model, verdicts in _parts(result, "comparisons")[1].groupby("model").dominance:
            counts = verdicts.value_counts(normalize=True).items()
            print(f"  {model:<7}", ", ".join(f"{name} {share:.1%}" for name, share in counts))


def _coverage(design: dict[str, str], options: dict[str, str]) -> dict[str, float]:
    earlier = _evaluated(_table(design, seed=1), ["a", "b"], **options)
    more = {"probabilities": "a", "thresholds": THRESHOLD, "reference": earlier}
    result = _evaluated(_table(design, seed=0), ["a", "b"], **options, **more)
    shares = {}

    def covers(name: str, low: pd.Series, high: pd.Series, truth: float | pd.Series) -> None:
        shares[name] = float(((low <= truth) & (truth <= high)).mean())

    for table, figures, only in (
        ("metrics", ("auc", "gini", "gauc"), "model == 'a'"),
        ("operating_points", ("tpr", "fpr", "precision"), "model == 'a' and rule == 'threshold'"),
    ):
        pooled, each = (part.query(only) for part in _parts(result, table))
        for name in (name for name in figures if name in each):
            covers(name, each[f"{name}_low"], each[f"{name}_high"], pooled[name].item())
    each = _parts(result, "metrics")[1].query("model == 'a'")
    covers("calibration_ratio", each.calibration_ratio_low, each.calibration_ratio_high, 1)
    each = _parts(result, "calibration")[1]
    covers("a decile's rate", each.low, each.high, each.predicted)
    each = _parts(result, "comparisons")[1]
    covers("difference", each.low, each.high, 0)
    if "unit" in options:
        covers("gauc_difference", each.gauc_difference_low, each.gauc_difference_high, 0)
    each = _parts(result, "stability")[1]
    covers("change", each.low, each.high, 0)
    return shares


def _table(design: dict[str, str], seed: int) -> pd.DataFrame:
    """Each model sees one of three causes. With `unit`, a user's rows share half of each. With
    `weight`, a third of the negatives is kept."""
    random, users = np.random.default_rng(seed), REPLICATIONS * USERS
    user = np.arange(users).repeat(ROWS_PER_USER)
    shared = 0.5 * ("unit" in design)
    a, b, unseen = (
        shared**0.5 * random.standard_normal(users)[user]
        + (1 - shared) ** 0.5 * random.standard_normal(len(user))
        for _ in range(3)
    )
    y = a + b + unseen > 1.1
    table = pd.DataFrame({"replication": user // USERS, "user": user, "y": y})
    table = table.assign(a=norm.cdf((a - 1.1) / 2**0.5), b=norm.cdf((b - 1.1) / 2**0.5))
    if "weight" not in design:
        return table
    return table.assign(weight=np.where(y, 1.0, 3.0))[y | (random.random(len(y)) < 1 / 3)]


def _evaluated(table: pd.DataFrame, models: list[str], **options: object) -> auc_spark.Result:
    return auc_spark.evaluate(
        table, label="y", scores=models, baseline="a", segments="replication", bins=100, **options
    )


def _parts(result: auc_spark.Result, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pooled rows, and those of the replications."""
    table = result.to_pandas(name)
    return table[table.segmentation == "overall"], table[table.segmentation == "replication"]
