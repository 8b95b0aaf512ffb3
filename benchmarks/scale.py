"""Tables far larger than the heap."""

import re
import time
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction
from functools import partial

import auc_spark
from benchmarks import peers
from benchmarks.contest import Bench, evaluated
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


def _shown(peak: Counter[str]) -> str:
    return f"largest Python worker {peak['worker'] >> 20} MB"


def _worker_memory(on_excess=lambda: None) -> AbstractContextManager[Counter[str]]:
    def check(peak: Counter[str]) -> None:
        if peak["worker"] > WORKER_CAP_BYTES:
            on_excess()

    return peak_memory(0.1, check)
