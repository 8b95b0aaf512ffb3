"""Writes the demo's synthetic score table: `python -m benchmarks.demo_data FOLDER`.

Card payments scored by three fraud models, with these faults planted for the report to find:

- `gbm_v2` beats `gbm_v1`, except in Brazil, where it is weak;
- `neural` is ahead of `gbm_v1` at a low FPR and behind at a high one, so the curves cross;
- `neural` is inverted on Japanese phone orders, and has no score for much of India's web traffic;
- every model is weak on phone orders;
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


def score_table(rows: int = ROWS, seed: int = 2027) -> pa.Table:
    random = np.random.default_rng(seed)

    def draw(values: Mapping[str, tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
        shares, risks = np.array(list(values.values())).T
        codes = random.choice(len(values), rows, p=shares / shares.sum())
        return np.array(list(values))[codes], risks[codes]

    (country, country_risk), (channel, channel_risk) = draw(COUNTRIES), draw(CHANNELS)
    risk = country_risk * channel_risk
    fraud = random.random(rows) < FRAUD_RATE * risk
    shared_noise = random.standard_normal(rows)
    visible = np.where(channel == "phone", 0.62, 1.0)

    def score(separation: np.ndarray | float, fraud_spread: float = 1.0) -> np.ndarray:
        noise = 0.8 * shared_noise + 0.6 * random.standard_normal(rows)
        signal = np.where(fraud, separation * visible + fraud_spread * noise, noise)
        return 1 / (1 + np.exp(4.5 - 1.3 * signal - 0.3 * np.log(risk + 0.1)))

    flipped = (country == "JP") & (channel == "phone")
    unscored = (country == "IN") & (channel == "web") & (random.random(rows) < 0.45)
    return pa.table(
        {
            "country": country,
            "channel": channel,
            "is_fraud": pa.array(fraud.astype(np.int8), mask=random.random(rows) < 0.002),
            "gbm_v1": score(1.55),
            "gbm_v2": score(np.where(country == "BR", 0.95, 2.1)),
            "neural": pa.array(score(np.where(flipped, -1.6, 2.05), 1.7), mask=unscored),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the demo's synthetic score table.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    table = score_table()
    for part in range(FILES):
        rows = table.slice(part * ROWS // FILES, ROWS // FILES)
        pq.write_table(rows, folder / f"part-{part}.parquet", use_dictionary=["country", "channel"])
    print(f"Wrote {ROWS:,} synthetic payments to {folder}. No row describes a real one.")


if __name__ == "__main__":
    main()
