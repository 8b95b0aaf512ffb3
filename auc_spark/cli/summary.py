"""What the terminal says around the tables: the facts of the run, findings and verdicts."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow.compute as pc

from auc_spark.analyzers.schema import LEFT_OUT, OVERALL
from auc_spark.cli import exits
from auc_spark.cli.terminal import printable, say
from auc_spark.gates import Verdict
from auc_spark.options import Options
from auc_spark.results import Result
from auc_spark.results.exports import wording

_MOST_FAILURES = 5
_COLOURS = {"problem": "red", "warning": "yellow", "note": "cyan"}
_NUMBER = re.compile(r"-?[\d.,]+(e[-+]?\d+)?")
# With this many values, a number is more likely a measure than a code.
_MANY_VALUES = 15


def say_run(result: Result) -> None:
    info = result.info
    engine = "Spark" if info.engine == "spark" else "local, with no JVM"
    say(printable(f"{wording.what_was_read(info)} Engine: {engine}."))
    overall = result.to_arrow("metrics").filter(pc.field("segmentation") == OVERALL).to_pylist()
    for model, row in {row["model"]: row for row in overall}.items():
        say(printable(f"  {model}: {'; '.join(_facts_of_model(row, info.options))}"))
    for join in info.label_joins:
        say(printable(f"  {_facts_of_join(join)}"))
    for column, reason in info.unexplored.items():
        say(printable(f"  Not explored: {column} ({reason})"))
    say("")


def _facts_of_model(overall: dict[str, Any], options: Options) -> Iterator[str]:
    model = overall["model"]
    yield f"{'lower' if model in options.lower_is_positive else 'higher'} scores mean positive"
    if wording.has_rates_by_model(options):
        label = options.label_of(model) or options.positive_count
        yield f"{label} is positive in {wording.positive_share(overall['positive_rate'], options)}"
    counts = [
        f"{overall[name]:,} with {why}" for name, why in LEFT_OUT.items() if overall.get(name)
    ]
    if counts:
        yield f"left out {', '.join(counts)}"
    if overall.get("immature"):
        yield f"{overall['immature']:,} rows are too recent for a final label"


def _facts_of_join(join: Mapping[str, Any]) -> str:
    absent = "have no label" if join["if_absent"] is None else f"count as {join['if_absent']}"
    return (
        f"Labels from {join['table']}: {join['matched']:,} rows matched; "
        f"{join['unmatched']:,} did not, and {absent}; "
        f"{join['left_over']:,} of its own rows are left over"
    )


def say_conclusions(result: Result) -> None:
    findings = result.findings
    shown = result.report.diagnosis.leading
    if findings:
        say("")
    for finding in shown:
        say(printable(finding.text), f"{finding.severity}: ", _COLOURS[finding.severity])
    if more := len(findings) - len(shown):
        say(f"{more} more {'finding is' if more == 1 else 'findings are'} in the report.")
    for hint in (*_band_hints(result), *_join_hints(result)):
        say(printable(hint), "hint: ", "cyan")
    say_verdicts(result.verdicts)


def _join_hints(result: Result) -> Iterator[str]:
    """For a table of labels that lists the positives only."""
    for join in result.info.label_joins if result.info.positive_rate == 1 else ():
        if join["unmatched"] and join["if_absent"] is None:
            yield (
                f"{join['table']} has positives only. If a row with no match is a negative, give "
                "the negative label with --label-if-absent, such as 0."
            )


def _band_hints(result: Result) -> Iterator[str]:
    """For each number whose values made segments that are mostly too small to judge."""
    for column in (cross[0] for cross in result.info.options.segments if len(cross) == 1):
        rows = result.to_arrow("metrics").filter(pc.field("segmentation") == column)
        names = pc.unique(rows["segment"])
        values = {name.rpartition("=")[2] for name in names[:1000].to_pylist()} - {"null"}
        is_number = len(values) >= _MANY_VALUES and all(map(_NUMBER.fullmatch, values))
        if is_number and pc.mean(rows["small_sample"]).as_py() > 0.5:
            yield (
                f"{column} is a number with {len(names):,} values, most of them too rare to judge. "
                f"In place of --segment, try --band {shlex.quote(f'{column}=5')}"
            )


def say_verdicts(verdicts: Sequence[Verdict]) -> None:
    if verdicts:
        say("")
    for verdict in verdicts:
        mark, colour = ("PASS ", "green") if verdict["passed"] else ("FAIL ", "red")
        say(printable(f"{verdict['name']}: {verdict['summary']}"), mark, colour)
        listed = verdict["failures"]
        if not listed and not verdict["passed"]:
            # It judged nothing, so the reasons matter. The summary has given the first.
            listed = verdict["unjudged"][1:]
        for failure in listed[:_MOST_FAILURES]:
            say(printable(f"       {wording.failure_text(failure)}"))
    if len(verdicts) > 1:
        say(wording.gates_outcome(verdicts))


def say_dates(codes: Mapping[str, int]) -> None:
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
