"""Healthy score tables in the shapes that break naive verdicts.

Scores are calibrated. The countries differ in how far their scores spread, so their AUCs differ
too, and `channel` and `group` cut across them.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import ndtr

Rows = dict[str, np.ndarray]
# The spread of the logit in each country, in turn. The first, where faults are planted, is typical.
SPREADS = np.array([1.3, 1.9, 0.7, 1.3])
UNITS = 5_000
# The part of the variance of a score, and of the luck behind a label, that a unit's rows share.
SHARED_IN_A_UNIT = 0.05


@dataclass(frozen=True)
class Shape:
    rows: int = 20_000
    countries: int = 4
    # The share of the rows in the first country and in the first group. By default all are equal.
    first_share: float | None = None
    mean_logit: float = -2.4
    ties: str = ""
    negatives_kept: float = 1.0
    weight_spread: float = 0.0
    has_units: bool = False

    @property
    def options(self) -> dict:
        options = {"label": "y", "scores": "s", "segments": ["country", "channel"]}
        options |= {"weight": "w"} if self.negatives_kept < 1 or self.weight_spread else {}
        return options | ({"unit": "unit"} if self.has_units else {})

    def shares(self, values: int) -> np.ndarray:
        first = self.first_share or 1 / values
        return np.array([first, *[(1 - first) / (values - 1)] * (values - 1)])

    def draw(self, random: np.random.Generator, scale: int = 1) -> Rows:
        """All the randomness of a table, so that a fault changes nothing but what it plants."""
        size = self.rows * scale
        rows = {name: random.standard_normal(size) for name in ("risk", "noise", "luck")}
        rows |= {name: random.random(size) for name in ("chance", "sampling")}
        for name, values in (("country", self.countries), ("group", 4 if self.first_share else 8)):
            rows[name] = np.cumsum(self.shares(values))[:-1].searchsorted(random.random(size))
        rows["channel"] = random.integers(3, size=size)
        rows["w"] = random.lognormal(0, self.weight_spread, size)
        rows["unit"] = np.arange(size)
        if self.has_units:
            sizes = np.cumsum(1 / np.arange(1, UNITS + 1))
            rows["unit"] = sizes.searchsorted(random.random(size) * sizes[-1])
            rows["unit"] += UNITS * random.integers(scale, size=size)
            for name in ("risk", "luck"):
                shared = random.standard_normal(UNITS * scale)[rows["unit"]]
                rows[name] = blend(rows[name], shared, SHARED_IN_A_UNIT)
        return rows

    def probability(self, rows: Rows, risk: np.ndarray) -> np.ndarray:
        logit = self.mean_logit + SPREADS[rows["country"] % len(SPREADS)] * risk
        if self.ties == "grades":
            logit = self.mean_logit + 0.7 * np.clip(
                np.round((logit - self.mean_logit) / 0.7), -4, 5
            )
        if self.ties == "floor":
            logit = np.where(logit < self.mean_logit + 1.65, self.mean_logit - 0.8, logit)
        return expit(logit)

    def healthy(self, rows: Rows) -> Rows:
        p, luck = self.probability(rows, rows["risk"]), ndtr(rows["luck"])
        return rows | {"s": p, "luck": luck, "y": luck < p}

    def sampled(self, rows: Rows) -> Rows:
        kept = rows["y"] | (rows["sampling"] < self.negatives_kept)
        rows = rows | {"w": rows["w"] / np.where(rows["y"], 1, self.negatives_kept)}
        return where(rows, kept)


SHAPES = {
    "4 segments": Shape(),
    "5% of the rows": Shape(first_share=0.05),
    "80% of the rows": Shape(first_share=0.8),
    "ten grades": Shape(ties="grades"),
    "90% tied": Shape(ties="floor", rows=30_000),
    "0.2% positives": Shape(rows=250_000, mean_logit=-7.2),
    "down-sampled": Shape(rows=100_000, mean_logit=-4.0, negatives_kept=0.05),
    "lognormal weights": Shape(weight_spread=1.0),
    "Zipf units": Shape(has_units=True),
    "400 segments": Shape(rows=160_000, countries=400, mean_logit=-1.2),
}


def table_of(rows: Rows) -> pa.Table:
    names = ("s", "country", "channel", "group", "w", "unit", "time")
    columns = {name: rows[name] for name in names if name in rows}
    return pa.table(columns | {"y": pa.array(rows["y"], mask=rows.get("unlabelled"))})


def where(rows: Rows, kept: np.ndarray) -> Rows:
    return rows if kept.all() else {name: values[kept] for name, values in rows.items()}


def blend(signal: np.ndarray, noise: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """Hands a share of the variance to the noise, which leaves the distribution as it was."""
    return np.sqrt(1 - share) * signal + np.sqrt(share) * noise


def expit(logit: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logit))


def logit(p: np.ndarray) -> np.ndarray:
    return np.log(p / (1 - p))
