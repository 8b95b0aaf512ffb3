"""Writes the synthetic tables of docs/guides: `python -m benchmarks.guide_data FOLDER`."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks.demo_data import score_table

TOPICS = ["billing", "delivery", "returns", "other"]


def payments() -> pa.Table:
    """The demo's live period, with the faults that it plants."""
    return score_table(500_000).filter(pc.field("period") == "live")


def loans(is_recent: bool, rows: int = 60_000) -> pa.Table:
    """Recently, branches accept only safer applicants, and the score has decayed for brokers."""
    random = np.random.default_rng([1, is_recent])
    channel = random.choice(["branch", "broker", "online"], rows)
    points = np.round(random.normal(640, 45, rows))
    points_that_count = np.where(is_recent & (channel == "broker"), (points + 620) / 2, points)
    defaulted = random.random(rows) < 1 / (1 + np.exp((points_that_count - 560) / 30))
    table = pa.table({"channel": channel, "points": points, "defaulted": defaulted})
    return table.filter(~(is_recent & (channel == "branch") & (points < 615)))


def tickets(day: int, rows: int = 8000) -> pa.Table:
    """From the third day, the model no longer recognises returns in chats."""
    random = np.random.default_rng([2, day])
    topic = random.choice(len(TOPICS), rows, p=[0.4, 0.3, 0.15, 0.15])
    source = random.choice(["chat", "email"], rows)
    is_lost = (day >= 3) & (source == "chat") & (topic == TOPICS.index("returns"))
    evidence = 1.8 * np.eye(len(TOPICS))[topic] * np.where(is_lost, 0.3, 1)[:, None]
    odds = np.exp(evidence + random.standard_normal(evidence.shape))
    chances = odds / odds.sum(axis=1, keepdims=True)
    scores = {f"p_{name}": chances[:, i] for i, name in enumerate(TOPICS)}
    return pa.table({"topic": np.array(TOPICS)[topic], "source": source} | scores)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the synthetic tables of the guides.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(payments(), folder / "payments.parquet")
    csv.write_csv(loans(is_recent=False), folder / "loans-development.csv")
    csv.write_csv(loans(is_recent=True), folder / "loans-recent.csv")
    for day in range(1, 5):
        pq.write_table(tickets(day), folder / f"tickets-2027-01-0{day}.parquet")
    print(f"Wrote the guides' tables to {folder}. No row describes anything real.")


if __name__ == "__main__":
    main()
