"""Tables far larger than the heap, and a real cluster."""

import json
import re
import tempfile
import time
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import auc_spark
from benchmarks import peers
from benchmarks.cluster import standalone_cluster
from benchmarks.contest import Bench, evaluated, start_spark
from benchmarks.headline import ARROW, WINDOW, A, B
from benchmarks.memory import peak_memory

CAPPED = {"spark.executor.memory": "2g"}
WORKER_CAP_BYTES = 2**30


def past_memory(bench: Bench) -> None:
    print("\nA 2 GB heap; one segment of distinct scores")
    replace(bench, with_peers=False).warm_up()
    seconds = []
    for rows in (bench.rows, 10 * bench.rows):
        read = bench.reader("one model", rows)
        with _worker_memory() as peak:
            timing = bench.time(lambda read=read: evaluated(read(), **A))
        seconds.append(timing.seconds)
        print(
            f"  {rows:>12,} rows {timing.seconds:7.2f} s; {_shown(peak)}",
            flush=True,
        )
    print(f"  {seconds[1] / seconds[0]:.2f}x the time for 10x the rows")

    with bench.setting("spark.auc.fanout", "32"):
        relayed = replace(bench, repeats=1, warm_ups=0).time(lambda: evaluated(read(), **A))
    print(f"  the same through relays: {relayed.seconds:.2f} s", flush=True)

    tied = bench.reader("tied")
    with _worker_memory() as peak:
        timing = replace(bench, repeats=1, warm_ups=0).time(
            lambda: evaluated(tied(), **B, unit="user_id", baseline="v1")
        )
    print(
        f"  B, 90% tied, with unit and baseline: {timing.seconds:.2f} s; {_shown(peak)}",
        flush=True,
    )

    # The window goes first, since the other one's swollen worker lingers.
    ways = {WINDOW: peers.spark_window, ARROW: peers.spark_arrow}
    for name, way in ways.items() if bench.with_peers else ():
        with _worker_memory(bench.spark.sparkContext.cancelAllJobs) as peak:
            try:
                timing = replace(bench, repeats=1, warm_ups=0).time(
                    partial(way, read(), ["v1"], [[]])
                )
                outcome = f"{timing.stopped or 'finished'} at {timing.seconds:.0f} s"
            except Exception as error:
                cause = re.search(r"OutOfMemory\w*", str(error))
                outcome = (
                    "its worker passed 1 GB"
                    if peak["worker"] > WORKER_CAP_BYTES
                    else f"failed ({cause[0] if cause else type(error).__name__})"
                )
        print(f"  {name} on {10 * bench.rows:,} rows: {outcome}", flush=True)


def few_scores(bench: Bench) -> None:
    """Of the rows with score s, a share of s / 1000 is positive."""
    rows, values = 250 * bench.rows, 1000
    frame = bench.spark.range(0, rows, 1, 16).selectExpr(
        f"float(id % {values}) AS s", f"id DIV {values} % {values} < id % {values} AS y"
    )
    started = time.perf_counter()
    with _worker_memory() as peak:
        (found,) = auc_spark.evaluate(frame, label="y", scores="s").to_arrow("metrics").to_pylist()
    copies = rows // values**2
    m, n = copies * values * (values - 1) // 2, copies * values * (values + 1) // 2
    tied = copies**2 * (values**3 - values) // 6
    concordant = copies**2 * (values - 1) * values * (values + 1) * (5 * values - 2) // 24
    expected = (m, n, concordant, tied, float(Fraction(2 * concordant + tied, 2 * m * n)))
    names = ("positives", "negatives", "concordant_pairs", "tied_pairs", "auc")
    if tuple(found[name] for name in names) != expected:
        raise SystemExit(f"Expected {expected}, got {found}")
    print(
        f"\n{rows:,} rows in {time.perf_counter() - started:.0f} s; {_shown(peak)}."
        f"\n  AUC {found['auc']!r} and {concordant:,} concordant pairs equal the closed form."
    )


def billion(bench: Bench) -> None:
    """Every score from 0 to n - 1 once, in a scrambled order; the odd ones are positive."""
    rows = 50 * bench.rows
    frame = bench.spark.range(0, rows, 1, 64).selectExpr(f"id * 2654435761 % {rows} AS i")
    frame = frame.selectExpr("i / 7 AS s", "i % 2 = 1 AS y")
    started = time.perf_counter()
    with _worker_memory() as peak:
        (found,) = auc_spark.evaluate(frame, label="y", scores="s").to_arrow("metrics").to_pylist()
    half = rows // 2
    expected = (half * (half + 1) // 2, 0, float(Fraction(half + 1, 2 * half)))
    if tuple(found[name] for name in ("concordant_pairs", "tied_pairs", "auc")) != expected:
        raise SystemExit(f"Expected {expected}, got {found}")
    print(
        f"\n{rows:,} distinct scores in {time.perf_counter() - started:.0f} s; {_shown(peak)}."
        f"\n  AUC {found['auc']!r} and {expected[0]:,} concordant pairs equal the closed form."
    )


def cluster(bench: Bench) -> None:
    print("\nB on a standalone cluster whose workers have one core each")
    seconds = []
    with tempfile.TemporaryDirectory() as scratch, standalone_cluster(2, scratch) as running:
        for workers in (1, 2):
            log = Path(scratch, f"events-{workers}")
            log.mkdir()
            settings = {
                "spark.master": running.url,
                "spark.cores.max": str(workers),
                "spark.executor.memory": "4g",
                "spark.eventLog.enabled": "true",
                "spark.eventLog.compress": "false",
                "spark.eventLog.dir": str(log),
            }
            on_cluster = replace(bench, spark=start_spark(settings))
            work = partial(lambda read: evaluated(read(), **B), on_cluster.reader("plain"))
            # New executors are cold, however long their first run takes.
            work()
            seconds.append(on_cluster.time(work).seconds)
            last_run = time.time()
            work()
            on_cluster.spark.stop()
            tasks = _task_milliseconds(log, last_run)
            share = max(tasks) / sum(tasks)
            print(
                f"  {workers} worker(s): {seconds[-1]:.2f} s; "
                f"the largest of {len(tasks)} tasks does {share:.1%} of the work",
                flush=True,
            )
    print(f"  speed-up {seconds[0] / seconds[1]:.2f}x")


def _task_milliseconds(log: Path, since: float) -> list[int]:
    files = (path for path in log.rglob("*") if path.is_file() and not path.name.startswith("."))
    events = (json.loads(line) for path in files for line in path.read_text().splitlines())
    return [
        event["Task Metrics"]["Executor Run Time"]
        for event in events
        if event["Event"] == "SparkListenerTaskEnd"
        and event["Task Info"]["Launch Time"] >= 1000 * since
    ]


def _shown(peak: Counter[str]) -> str:
    return f"largest Python worker {peak['worker'] >> 20} MB"


def _worker_memory(on_excess=lambda: None) -> AbstractContextManager[Counter[str]]:
    def check(peak: Counter[str]) -> None:
        if peak["worker"] > WORKER_CAP_BYTES:
            on_excess()

    return peak_memory(0.1, check)
