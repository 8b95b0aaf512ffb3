"""Whether the intervals, tests and dominance verdicts are right as often as they claim.

Each replication is one segment of a seeded table. Both models are calibrated and equally good by
construction. Where a true value has no closed form, it is that of all replications pooled.
"""

import numpy as np
import pandas as pd
from scipy.stats import norm

import auc_spark
from auc_spark.options.limits import MAX_MODELS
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
Z = norm.ppf(0.975)

Shares = dict[str, float]


def run(bench: Bench) -> None:
    found = {name: _simulated(design, design) for name, design in DESIGNS.items()}
    found["unit left out"] = _simulated(DESIGNS["unit"], {})
    titles = ("the 95% interval covers", "a true null is rejected at 5%")
    for title, *columns in zip(titles, *found.values(), strict=True):
        print(f"\nHow often {title}, in {REPLICATIONS:,} replications")
        shares = pd.DataFrame(dict(zip(found, columns, strict=True)))
        print((100 * shares).round(1).to_string(na_rep="-"), flush=True)
    _unbalanced()
    _dominance()


def _unbalanced() -> None:
    """Few rows of a class, where a normal approximation or a fitted rate is most at risk."""
    print(
        f"\nHow often the 95% interval covers on unbalanced data, in {REPLICATIONS:,} replications"
    )
    pooled, each = _parts(_one_model(_by_class(0, 40, 1960)), "metrics")
    truth = pooled.average_precision.item()
    covered = each.average_precision_low.le(truth) & each.average_precision_high.ge(truth)
    print(f"  average_precision, 40 positives in 2,000 rows: {covered.mean():.1%}")

    graded = _by_class(1, 150, 850)
    graded["s"] = graded.s.groupby(pd.qcut(graded.s, 4), observed=True).transform("mean")
    for title, then, now in (
        ("1% of the negatives kept", _by_class(0, 1000, 150, 100), _by_class(1, 1000, 150, 100)),
        ("1,000 rows, today's in four grades", _by_class(0, 150, 850), graded),
    ):
        changes = _parts(_one_model(now, reference=_one_model(then)), "stability")[1]
        covered = changes.unexplained_change.abs() <= Z * changes.ranking_effect_se
        print(f"  ranking_effect, {title}: {covered.mean():.1%}", flush=True)


def _by_class(seed: int, positives: int, negatives: int, weight: float = 1) -> pd.DataFrame:
    """About so many rows of each class in each replication. `weight` is a negative's."""
    random = np.random.default_rng(seed)
    y = np.arange(REPLICATIONS * (positives + negatives)) < REPLICATIONS * positives
    table = {"replication": random.integers(REPLICATIONS, size=len(y)), "y": y}
    return pd.DataFrame(table | {"s": random.normal(1.3 * y), "weight": np.where(y, 1, weight)})


def _one_model(table: pd.DataFrame, **options: object) -> auc_spark.Result:
    weight = {"weight": "weight"} if table.weight.max() > 1 else {}
    given = {"label": "y", "scores": "s", "segments": "replication", "bins": 100}
    return auc_spark.evaluate(table, **given, **weight, **options)


def _dominance() -> None:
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


def _simulated(design: dict[str, str], options: dict[str, str]) -> tuple[Shares, Shares]:
    """How often each interval covers, and how often each test rejects."""
    earlier = _evaluated(_table(design, seed=1), ["a", "b"], **options)
    table, more = _table(design, seed=0), {"probabilities": "a", "thresholds": THRESHOLD}
    result = _evaluated(table, ["a", "b"], **options, **more, reference=earlier)
    covered = {}

    def covers(name: str, each: pd.DataFrame, prefix: str, truth: float | pd.Series) -> None:
        low, high = each[f"{prefix}low"], each[f"{prefix}high"]
        covered[name] = float(((low <= truth) & (truth <= high)).mean())

    for name, figures, only in (
        ("metrics", ("auc", "gini", "gauc", "average_precision"), "model == 'a'"),
        ("operating_points", ("tpr", "fpr", "precision"), "model == 'a' and rule == 'threshold'"),
    ):
        pooled, each = (part.query(only) for part in _parts(result, name))
        for figure in (figure for figure in figures if figure in each):
            covers(figure, each, f"{figure}_", pooled[figure].item())
    metrics, bands = (
        _parts(result, "metrics")[1].query("model == 'a'"),
        _parts(result, "calibration")[1],
    )
    for figure in ("calibration_ratio", "calibration_slope"):
        covers(figure, metrics, f"{figure}_", 1)
    covers("a band's rate", bands, "", bands.predicted)
    comparisons = _parts(result, "comparisons")[1]
    covers("difference", comparisons, "", 0)
    if "unit" in options:
        covers("gauc_difference", comparisons, "gauc_difference_", 0)
    changes = _parts(result, "stability")[1]
    covers("change", changes, "", 0)
    covers("ranking_effect", changes, "ranking_effect_", 0)
    covered["odds_shift"] = float((changes.odds_shift.abs() <= Z * changes.odds_shift_se).mean())
    cut_off = _evaluated(table.query("a < 0.5"), ["a", "b"], **options, reference=earlier)
    changes = _parts(cut_off, "stability")[1].query("model == 'a'")
    is_covered = changes.unexplained_change.abs() <= Z * changes.ranking_effect_se
    covered["ranking_effect, after a cut-off"] = float(is_covered.mean())

    groups, pooled = _groups(table, options), _parts(result, "metrics")[0].query("model == 'a'")
    truths = dict.fromkeys(("bpsn_auc", "bnsp_auc"), pooled.auc.item())
    truths |= {"tpr_gap": 0, "fpr_gap": 0, "selection_ratio": 1, "pass_ratio": 1}
    for figure, truth in truths.items():
        covers(figure, groups, f"{figure}_", truth)
    tests = {"calibration_p_value": metrics.calibration_p_value, "a band's p_value": bands.p_value}
    return covered, {name: float((p_value < 0.05).mean()) for name, p_value in tests.items()}


def _groups(table: pd.DataFrame, options: dict[str, str]) -> pd.DataFrame:
    """A third of each replication's users against the others. Each replication is a model here."""
    table = table.assign(group=table.user % 3 == 0, batch=table.replication // MAX_MODELS)
    given = {"label": "y", "scores": "a", "model": "replication", "protected": "group"}
    results = (
        auc_spark.evaluate(rows, **given, **options, thresholds=THRESHOLD, bins=20)
        for _, rows in table.groupby("batch")
    )
    return pd.concat(each.to_pandas("disparities") for each in results).query("rule == 'threshold'")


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
