"""What a person reads on standard error: progress, the facts of the run, findings and verdicts."""

import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

import pyarrow.compute as pc
from rich.console import Console
from rich.text import Text

from auc_spark.cli import exits
from auc_spark.options import Options
from auc_spark.results import Result, RunInfo
from auc_spark.results.gates import Verdict
from auc_spark.schema import LEFT_OUT, OVERALL
from auc_spark.secrets import without_known_secrets
from auc_spark.session import running_session

_MOST_FINDINGS = 6
_MOST_FAILURES = 5
_COLOURS = {"problem": "red", "warning": "yellow", "note": "cyan"}


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(text: str, mark: str = "", colour: str = "") -> None:
    lines = "\n".join(map(printable, without_known_secrets(text).split("\n")))
    Console(stderr=True, soft_wrap=True).print(Text.assemble((mark, f"bold {colour}"), lines))


def say_error(message: str) -> None:
    say(message, "error: ", "red")


def say_run(result: Result) -> None:
    info = result.info
    engine = "Spark" if info.engine == "spark" else "local, with no JVM"
    sentences = [f"{info.input_rows:,} rows.", _what_is_positive(info), f"Engine: {engine}."]
    say(" ".join(filter(None, sentences)))
    overall = result.to_arrow("metrics").filter(pc.field("segmentation") == OVERALL).to_pylist()
    for model, row in {row["model"]: row for row in overall}.items():
        say(printable(f"  {model}: {'; '.join(_facts_of_model(row, info.options))}"))
    for column, reason in info.unexplored.items():
        say(printable(f"  Not explored: {column} ({reason})"))
    say("")


def _what_is_positive(info: RunInfo) -> str | None:
    options = info.options
    if options.is_multiclass:
        return "Each class is held against the rest."
    if _has_rates_by_model(options):
        return None
    which = f"{options.labels[0]} = {info.positive}" if options.labels else info.positive
    return f"Positive: {which} ({_share(info.positive_rate, options)})."


def _facts_of_model(overall: dict[str, Any], options: Options) -> Iterator[str]:
    model = overall["model"]
    yield f"{'lower' if model in options.lower_is_positive else 'higher'} scores mean positive"
    if _has_rates_by_model(options):
        label = options.label_of(model) or options.positive_count
        yield f"{label} is positive in {_share(overall['positive_rate'], options)}"
    counts = [
        f"{overall[name]:,} with {why}" for name, why in LEFT_OUT.items() if overall.get(name)
    ]
    if counts:
        yield f"left out {', '.join(counts)}"


def _has_rates_by_model(options: Options) -> bool:
    """Models with labels or rows of their own have positive rates of their own too."""
    return not options.is_multiclass and (len(options.labels) > 1 or bool(options.only))


def _share(rate: float | None, options: Options) -> str:
    percent = "none" if rate is None else f"{100 * rate:.3g}%"
    return f"{percent} {'by weight' if options.weight else 'of the rows used'}"


def say_findings(result: Result) -> None:
    """Every problem and warning, and notes while there is room."""
    findings = result.findings
    shown = [f for n, f in enumerate(findings) if f.severity != "note" or n < _MOST_FINDINGS]
    if findings:
        say("")
    for finding in shown:
        say(printable(finding.text), f"{finding.severity}: ", _COLOURS[finding.severity])
    if more := len(findings) - len(shown):
        say(f"{more} more {'note is' if more == 1 else 'notes are'} in the report.")


def say_verdicts(verdicts: list[Verdict]) -> None:
    if verdicts:
        say("")
    for verdict in verdicts:
        mark, colour = ("PASS ", "green") if verdict["passed"] else ("FAIL ", "red")
        say(printable(f"{verdict['name']}: {verdict['summary']}"), mark, colour)
        listed = verdict["failures"]
        if not listed and not verdict["passed"]:
            # It judged nothing, so the reasons matter. The summary has given the first.
            listed = verdict["unjudged"][1:]
        for row in listed[:_MOST_FAILURES]:
            where = ", ".join(filter(None, (row["model"], row["segment"])))
            say(printable(f"       {where}: {row['cause']}"))


def say_dates(codes: dict[str, int]) -> None:
    words = {
        exits.GATE_FAILED: "failed a gate",
        exits.BAD_INPUT: "were refused",
        exits.FAILED: "failed",
    }
    passed = list(codes.values()).count(exits.DONE)
    say(f"\n{passed:,} of {len(codes):,} dates are done and passed.")
    for code, outcome in words.items():
        if dates := [date for date in codes if codes[date] == code]:
            say(f"These {outcome}: {', '.join(dates)}")


class Progress:
    """A bar for Spark's running stages, on a terminal only. Without Spark it pulses."""

    def __init__(self) -> None:
        self._done = threading.Event()
        self._bar: Any = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich import progress

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}"),
                progress.BarColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
            )
            self._task = self._bar.add_task("Starting", total=None)
            self._bar.start()
            threading.Thread(target=self._follow, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        if self._bar is not None:
            self._bar.stop()

    def say(self, doing: str) -> None:
        if self._bar is not None:
            self._bar.update(self._task, description=doing)

    def _follow(self) -> None:
        # Spark Connect has no tracker, and a session may stop at any time. The bar then pulses.
        while not self._done.wait(0.25):
            with suppress(Exception):
                if (spark := running_session()) is None:
                    continue
                tracker = spark.sparkContext.statusTracker()
                stages = [*filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))]
                if stages:
                    done = sum(stage.numCompletedTasks for stage in stages)
                    total = sum(stage.numTasks for stage in stages)
                    self._bar.update(self._task, completed=done, total=total + 0.5)
