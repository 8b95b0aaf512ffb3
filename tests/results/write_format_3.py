"""Writes format_3/, the result that every later release must load.

Run it as `python -m tests.results.write_format_3`, and never once the format has been released.
"""

import datetime
import shutil
from pathlib import Path

import pyarrow as pa

import auc_spark

FOLDER = Path(__file__).parent / "format_3"
DATE = "2027-01-02"
# In each group, fold and day, v1 has an AUC of 0.75 and v2 one of 1.
_CASES = [(1, 0.9, 0.8), (1, 0.4, 0.6), (0, 0.5, 0.3), (0, 0.1, 0.2)]


def write() -> None:
    rows = [
        {
            "y": y,
            "v1": v1,
            "v2": v2,
            "group": group,
            "seed": seed,
            "at": datetime.date(2027, 1, day),
        }
        for y, v1, v2 in _CASES
        for group in "ab"
        for seed in (1, 2)
        for day in (1, 2)
    ]
    table = pa.Table.from_pylist([row | {"case": number} for number, row in enumerate(rows)])
    result = auc_spark.evaluate(
        table,
        label="y",
        scores=["v1", "v2"],
        id="case",
        baseline="v1",
        probabilities="v2",
        protected="group",
        thresholds=0.45,
        swaps=True,
        mistakes=2,
        fold="seed",
        time="at",
        every="day",
        reference=auc_spark.evaluate(table, label="y", scores=["v1", "v2"], engine="local"),
        min_class_size=2,
        engine="local",
    )
    shutil.rmtree(FOLDER, ignore_errors=True)
    gates = [{"min": 0.5}, {"name": "Ranks well", "min": 0.8, "segments": "overall"}]
    saved = result.save(FOLDER, date=DATE, gates=gates, run_id="fixture")
    # For its size. No reader needs it.
    Path(saved.report).unlink()


if __name__ == "__main__":
    write()
