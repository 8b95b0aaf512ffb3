"""Runs benchmark suites: `make bench`, or `make bench ARGS="wide scale"`."""

import argparse
import multiprocessing
import os
import platform
import warnings
from pathlib import Path

import pyspark

from benchmarks import (
    analyses,
    cold,
    decisions,
    footprint,
    formats,
    headline,
    labels,
    limits,
    local,
    periods,
    scale,
    simulation,
    slices,
    small,
    verdicts,
    wide,
)
from benchmarks.contest import Bench, start_spark

SUITES = {
    "headline": headline.run,
    "older": headline.older_ways,
    "local": local.run,
    "arrays": local.arrays,
    "analyses": analyses.run,
    "decisions": decisions.run,
    "decisions-memory": decisions.driver_memory,
    "periods": periods.run,
    "labels": labels.on_spark,
    "labels-local": labels.local,
    "footprint": footprint.run,
    "slices": slices.run,
    "formats": formats.run,
    "small": small.run,
    "wide": wide.run,
    "scale": scale.past_memory,
    "billion": scale.billion,
    "limits": limits.run,
    "cold": cold.run,
    "simulation": simulation.run,
    "verdicts": verdicts.run,
    "slices-simulation": slices.simulation,
    "decisions-simulation": decisions.simulation,
}
WITHOUT_SPARK = (
    *("local", "arrays", "analyses", "footprint", "labels-local"),
    *("simulation", "verdicts", "slices-simulation", "decisions-simulation"),
    # These start their own.
    *("cold", "limits"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites",
        nargs="*",
        default=["headline", "local", "arrays", "analyses", "formats", "small"],
        help=", ".join(SUITES),
    )
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--limit", type=float, default=300, help="seconds until a peer is stopped")
    parser.add_argument("--repeats", type=int, default=3, help="counted runs of each side")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--data", type=Path, default=Path("out/bench"), help="generated tables")
    given = parser.parse_args()
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"Spark {pyspark.__version__}, {given.rows:,} rows. A ratio is their time over ours.",
        flush=True,
    )
    for suite in given.suites:
        # A process each, since a JVM keeps its heap size for life.
        process = multiprocessing.get_context("spawn").Process(target=_run, args=(suite, given))
        process.start()
        process.join()
        if process.exitcode:
            raise SystemExit(process.exitcode)


def _run(suite: str, given: argparse.Namespace) -> None:
    warnings.filterwarnings("ignore", module="pyspark")
    settings = scale.CAPPED if suite in ("scale", "billion") else {}
    spark = None if suite in WITHOUT_SPARK else start_spark(settings)
    root = given.data.resolve()
    SUITES[suite](Bench(spark, root, given.rows, given.limit, given.repeats, not given.no_peers))
    if spark:
        spark.stop()


if __name__ == "__main__":
    main()
