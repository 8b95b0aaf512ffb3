"""Writes the demo's synthetic score table: `python -m benchmarks.demo_data FOLDER`.

Card payments scored by three fraud models, in a `period` "dev" and a "live" one, with these faults
planted for the report to find:

- `gbm_v2` beats `gbm_v1`, except in Brazil, where it has lost its ranking since "dev";
- the probabilities of `gbm_v2` are too high in the app and too low on the web;
- `neural` ranks one card's payments best, but is uneven across cards, so AUC and GAUC disagree;
- `neural` is ahead of `gbm_v1` at a low FPR and behind at a high one, so the curves cross;
- `neural` is inverted on Japanese phone orders, and has no score for much of India's web traffic;
- Mexico now has only its doubtful payments scored, so `gbm_v1` falls through the mix alone;
- little is known of a phone order, so the GBMs, which know that, are narrow, and `neural` is weak;
- `gbm_v2` is blind to fraud on new accounts at night, a slice that no segment shows;
- `neural` scores older customers higher, so one threshold flags more of them;
- Iceland is tiny, Luxembourg has no fraud, and some labels have not arrived.
"""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 1_500_000
FILES = 4
TEXT_COLUMNS = ["period", "country", "channel", "age"]
# Each value's share of the rows, and its fraud rate relative to the usual one.
COUNTRIES = {
    "US": (30, 1.0),
    "GB": (12, 0.9),
    "DE": (11, 0.7),
    "IN": (10, 1.2),
    "BR": (9, 1.5),
    "FR": (8, 0.9),
    "JP": (7, 0.8),
    "CA": (5, 0.9),
    "MX": (4, 1.4),
    "AU": (3, 1.0),
    "NZ": (0.9, 0.9),
    "IS": (0.012, 1.5),
    "LU": (0.006, 0.0),
}
CHANNELS = {"web": (40, 1.3), "app": (33, 0.9), "store": (21, 0.5), "phone": (6, 1.8)}
FRAUD_RATE = 0.025
LIVE_SHARE = 0.7
CARDS = 60_000


def score_table(rows: int = ROWS, seed: int = 2027) -> pa.Table:
    random = np.random.default_rng(seed)

    def draw(values: Mapping[str, tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
        shares, risks = np.array(list(values.values())).T
        codes = random.choice(len(values), rows, p=shares / shares.sum())
        return np.array(list(values))[codes], risks[codes]

    (country, country_risk), (channel, channel_risk) = draw(COUNTRIES), draw(CHANNELS)
    risk = country_risk * channel_risk
    fraud = random.random(rows) < FRAUD_RATE * risk
    is_live, card = random.random(rows) < LIVE_SHARE, random.integers(0, CARDS, rows)
    shared_noise = random.standard_normal(rows)
    visible = np.where(channel == "phone", 0.62, 1.0)

    def evidence(separation: np.ndarray | float, fraud_spread: float = 1.0) -> np.ndarray:
        noise = 0.8 * shared_noise + 0.6 * random.standard_normal(rows)
        return np.where(fraud, separation * visible + fraud_spread * noise, noise)

    def probability(seen: np.ndarray, separation: float, bias: np.ndarray | float) -> np.ndarray:
        """Bayes' rule for a model that believes in this separation."""
        believed, prior = separation * visible, FRAUD_RATE * np.fmax(risk, 0.1)
        odds = bias * prior / (1 - prior) * np.exp(believed * seen - believed**2 / 2)
        return odds / (1 + odds)

    gbm_v1 = probability(evidence(1.55), 1.55, 1)
    bias = np.select([channel == "app", channel == "web"], [1.45, 0.75], 1)
    hour, account_days = random.integers(0, 24, rows), random.integers(0, 1_000, rows)
    is_blind = (hour < 5) & (account_days < 100)
    separation = np.select([is_blind, is_live & (country == "BR")], [0, 0.95], 2.1)
    gbm_v2 = probability(evidence(separation), 2.1, bias)
    flipped = (country == "JP") & (channel == "phone")
    neural = evidence(np.where(flipped, -2.2, 2.45), 1.7) + random.standard_normal(CARDS)[card]
    is_older = card % 8 == 0
    neural += 0.5 * np.log(risk + 0.1) + 0.5 * is_older
    unscored = (country == "IN") & (channel == "web") & (random.random(rows) < 0.45)
    table = pa.table(
        {
            "period": np.where(is_live, "live", "dev"),
            "country": country,
            "channel": channel,
            "card": card,
            "age": np.where(is_older, "60 and over", "under 60"),
            "hour": hour,
            "account_days": account_days,
            "amount": random.lognormal(3.5 + 0.6 * fraud, 1).round(2),
            "is_fraud": pa.array(fraud.astype(np.int8), mask=random.random(rows) < 0.002),
            "gbm_v1": gbm_v1,
            "gbm_v2": gbm_v2,
            "neural": pa.array(neural, mask=unscored),
        }
    )
    return table.filter(~(is_live & (country == "MX") & (gbm_v1 < 0.015)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the demo's synthetic score table.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    table = score_table()
    for part in range(FILES):
        rows = table[part * len(table) // FILES : (part + 1) * len(table) // FILES]
        pq.write_table(rows, folder / f"part-{part}.parquet", use_dictionary=TEXT_COLUMNS)
    print(f"Wrote {len(table):,} synthetic payments to {folder}. No row describes a real one.")


if __name__ == "__main__":
    main()
