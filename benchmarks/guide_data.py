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
    """The demo's live period, with the faults that it plants, as two months."""
    table = score_table(500_000).filter(pc.field("period") == "live")
    number = np.arange(len(table))
    month = np.where(number < len(table) / 2, "January", "February")
    return table.append_column("payment", [number]).append_column("month", [month])


def loans(is_recent: bool, rows: int = 60_000) -> pa.Table:
    """Recently, branches accept only safer applicants, and the score has decayed for brokers."""
    random = np.random.default_rng([1, is_recent])
    channel = random.choice(["branch", "broker", "online"], rows)
    points = np.round(random.normal(640, 45, rows))
    points_that_count = np.where(is_recent & (channel == "broker"), (points + 620) / 2, points)
    defaulted = random.random(rows) < _chance_of_default(points_that_count)
    opened = np.datetime64("2026-01-01" if is_recent else "2024-01-01") + random.choice(365, rows)
    table = pa.table(
        {
            "opened": opened,
            "channel": channel,
            "points": points,
            "grade": np.array(list("EDCBA"))[np.digitize(points, [580, 620, 660, 700])],
            "pd": _chance_of_default(points).round(5),
            "defaulted": defaulted,
        }
    )
    return table.filter(~(is_recent & (channel == "branch") & (points < 615)))


def _chance_of_default(points: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp((points - 560) / 30))


def clicks_and_orders(days: int = 28, rows: int = 280_000) -> tuple[pa.Table, pa.Table]:
    """An order follows its click within a week. From 15 January, scores in the feed decay."""
    random = np.random.default_rng(3)
    start, a_day = np.datetime64("2027-01-01T00:00:00"), 86_400
    clicked_at = start + np.sort(random.choice(days * a_day, rows))
    placement = random.choice(["feed", "search", "video"], rows)
    logit, noise = random.normal(-3, 1.2, (2, rows))
    has_decayed = (placement == "feed") & (clicked_at >= start + 14 * a_day)
    true_logit = np.where(has_decayed, -3 + 0.5 * (logit + 3) + 0.75**0.5 * (noise + 3), logit)
    ordered_at = clicked_at + (7 * a_day * random.beta(1, 2, rows)).astype(int)
    has_ordered = random.random(rows) < 1 / (1 + np.exp(-true_logit))
    click = np.arange(rows)
    clicks = {"click": click, "clicked_at": clicked_at, "placement": placement}
    clicks |= {"pcvr": 1 / (1 + np.exp(-logit)), "date": clicked_at.astype("datetime64[D]")}
    orders = pa.table({"click": click, "date": ordered_at.astype("datetime64[D]")})
    return pa.table(clicks), orders.filter(has_ordered & (ordered_at < start + days * a_day))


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
    for name, table in zip(("clicks", "orders"), clicks_and_orders(), strict=True):
        pq.write_to_dataset(
            table, folder / name, ["date"], existing_data_behavior="delete_matching"
        )
    print(f"Wrote the guides' tables to {folder}. No row describes anything real.")


if __name__ == "__main__":
    main()
