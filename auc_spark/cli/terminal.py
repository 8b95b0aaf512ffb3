"""What a person reads on standard error: progress, the facts of the run, findings and verdicts."""

import sys
import threading
from contextlib import suppress
from typing import Self

import pyarrow.compute as pc
from pyspark.sql import SparkSession
from rich import progress
from rich.console import Console
from rich.text import Text

from auc_spark.report.findings import find
from auc_spark.results import Result
from auc_spark.results.gates import Verdict
from auc_spark.schema import LEFT_OUT, OVERALL

_MOST_FINDINGS = 6
_MOST_FAILURES = 5
_COLOURS = {"problem": "red", "warning": "yellow", "note": "cyan"}


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(text: str, mark: str = "", colour: str = "") -> None:
    lines = "\n".join(map(printable, text.split("\n")))
    Console(stderr=True, soft_wrap=True).print(Text.assemble((mark, f"bold {colour}"), lines))


def say_error(message: str) -> None:
    say(message, "error: ", "red")


def say_run(result: Result) -> None:
    info = result.info
    positive = f"{info.options.label} = {info.positive}" if info.options.label else info.positive
    rate = f"{100 * info.positive_rate:.3g}% of the rows used"
    say(f"{info.input_rows:,} rows. Positive: {positive} ({rate}).")
    metrics = result.to_arrow("metrics")
    for row in metrics.filter(pc.field("segmentation") == OVERALL).to_pylist():
        direction = "lower" if row["model"] in info.options.lower_is_positive else "higher"
        left_out = ", ".join(
            f"{row[name]:,} with {why}" for name, why in LEFT_OUT.items() if row.get(name)
        )
        say(
            f"  {printable(row['model'])}: {direction} scores mean positive"
            + f"; left out {left_out}" * bool(left_out)
        )
    say("")


def say_findings(result: Result) -> None:
    metrics, comparisons, breakdown = map(result.to_arrow, ("metrics", "comparisons", "breakdown"))
    findings = find(metrics, comparisons, breakdown, result.info, curves=result.held["curves"])
    if findings:
        say("")
    for finding in findings[:_MOST_FINDINGS]:
        say(printable(finding.text), f"{finding.severity}: ", _COLOURS[finding.severity])


def say_verdicts(verdicts: list[Verdict]) -> None:
    if verdicts:
        say("")
    for verdict in verdicts:
        mark, colour = ("PASS ", "green") if verdict["passed"] else ("FAIL ", "red")
        say(printable(f"{verdict['name']}: {verdict['summary']}"), mark, colour)
        for failure in verdict["failures"][:_MOST_FAILURES]:
            value = "no value" if failure["value"] is None else f"{failure['value']:.6g}"
            say(printable(f"       {failure['model']}, {failure['segment']}: {value}"))


class Progress:
    """A bar for Spark's running stages, on a terminal only."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            console=console,
            transient=True,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("Starting Spark", total=None)
        self._done = threading.Event()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        if not self._bar.disable:
            self._bar.stop()

    def say(self, doing: str) -> None:
        self._bar.update(self._task, description=doing)

    def watch(self, spark: SparkSession) -> SparkSession:
        self.say("Ranking")
        if not self._bar.disable:
            threading.Thread(target=self._follow, args=(spark,), daemon=True).start()
        return spark

    def _follow(self, spark: SparkSession) -> None:
        # Spark Connect has no tracker, and a session may stop at any time. The bar then pulses.
        with suppress(Exception):
            tracker = spark.sparkContext.statusTracker()
            while not self._done.wait(0.25):
                stages = [*filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))]
                if stages:
                    done = sum(stage.numCompletedTasks for stage in stages)
                    total = sum(stage.numTasks for stage in stages)
                    self._bar.update(self._task, completed=done, total=total + 0.5)
