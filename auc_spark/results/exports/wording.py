"""Sentences that the terminal and the Markdown summary share."""

from collections.abc import Mapping, Sequence
from typing import Any

from auc_spark.options import Options
from auc_spark.run_info import RunInfo


def what_was_read(info: RunInfo) -> str:
    options = info.options
    rows = f"{info.input_rows:,} rows."
    if options.is_multilabel:
        return f"{rows} Each label is a class."
    if options.is_multiclass:
        return f"{rows} Each class is held against the rest."
    if has_rates_by_model(options):
        return rows
    if info.positive_rate is None:
        return f"{rows} None has a label."
    which = f"{options.labels[0]} = {info.positive}" if options.labels else info.positive
    return f"{rows} Positive: {which} ({positive_share(info.positive_rate, options)})."


def has_rates_by_model(options: Options) -> bool:
    """Models with labels or rows of their own have positive rates of their own too."""
    return not options.is_multiclass and (len(options.labels) > 1 or bool(options.only))


def positive_share(rate: float | None, options: Options) -> str:
    percent = "none" if rate is None else f"{100 * rate:.3g}%"
    return f"{percent} {'by weight' if options.weight else 'of the rows used'}"


def gates_outcome(verdicts: Sequence[Mapping[str, Any]]) -> str:
    if not verdicts:
        return "No gates."
    failed = sum(not verdict["passed"] for verdict in verdicts)
    unjudged = sum(verdict["not_judged"] for verdict in verdicts)
    if len(verdicts) == 1:
        outcome = "The gate failed" if failed else "The gate passed"
    else:
        outcome = f"{failed or len(verdicts)} of {len(verdicts)} gates "
        outcome += "failed" if failed else "passed"
    return f"{outcome}; {unjudged:,} not judged." if unjudged else f"{outcome}."


def failure_text(failure: Mapping[str, Any]) -> str:
    of_class = failure.get("class") and f"class {failure['class']}"
    place = ", ".join(filter(None, (failure["model"], of_class, failure["segment"])))
    return f"{place}: {failure['cause']}"
