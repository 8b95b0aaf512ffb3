"""Findings on the rows themselves: too few, lopsided, left out, or of one class."""

import unicodedata
from collections.abc import Iterator

import numpy as np

from auc_spark.report.findings.finding import Finding, across_segments, model_names
from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.wording import counted, listed, percent, whole
from auc_spark.schema import LEFT_OUT

RARE_CLASS_SHARE = 0.05
NOTABLE_MISSING_SHARE = 0.01
HEAVY_MISSING_SHARE = 0.2
_RARE = {
    "Positives": "Even a low FPR can mean mostly false alarms, so read the precision-recall "
    "curve too.",
    "Negatives": "Precision is high for any score. To read a useful precision-recall curve, "
    "make the rare class the positive one.",
}
_UNSEEN = str.maketrans("\u2018\u2019\u2013\u2014", "''--", '"\u200b\ufeff\u201c\u201d')


def too_few_rows(run: Run) -> Iterator[Finding]:
    small = run.defined & ~run.judged & ~run.is_slice
    things = "units" if run.options.unit else "rows"
    why = f"With fewer than {run.options.min_class_size} {things} of a class"

    def counts(segment: int, models: np.ndarray) -> str:
        positives, negatives = (
            run.metrics[name][segment, models[0]] for name in ("positives", "negatives")
        )
        return f"{counted(positives, 'positive')}, {counted(negatives, 'negative')}"

    if small[OVERALL_ROW].any():
        models = np.flatnonzero(small[OVERALL_ROW])
        yield Finding(
            "small_sample",
            "warning",
            f"Too few {things} to judge {model_names(run, models)} ({counts(OVERALL_ROW, models)})",
            f"{why} the curve is jagged and the interval too narrow. Evaluate on more data.",
        )
    yield from across_segments(
        run,
        (small & ~small[OVERALL_ROW]) * run.sizes[:, None],
        ("small_sample", "note"),
        lambda segments: f"Too few {things} to judge {segments}",
        counts,
        f"{why} a curve is jagged and its AUC mostly noise.",
    )


def imbalance(run: Run) -> Iterator[Finding]:
    rates = {"": run.positive_rate}
    if len(run.targets) > 1:
        rates = {f" for {name}": run.positive_rate_of(ones) for name, ones in run.targets.items()}
    how = " by weight" if run.options.weight else ""
    for rare, advice in _RARE.items():
        shares = {whose: r if rare == "Positives" else 1 - r for whose, r in rates.items()}
        cases = [
            f"{percent(s)}{how}{whose}" for whose, s in shares.items() if 0 < s < RARE_CLASS_SHARE
        ]
        if cases:
            yield Finding("rare_class", "note", f"{rare} are rare ({listed(cases)})", advice)


def rows_left_out(run: Run) -> Iterator[Finding]:
    metrics = run.metrics
    missing = metrics["missing_label"] + metrics["missing_score"]
    share = missing / np.fmax(missing + metrics["rows"], 1)
    parts = [
        part
        for column, reason in LEFT_OUT.items()
        if column in metrics
        for part in _left_out(run, metrics[column][OVERALL_ROW], reason)
    ]
    if parts:
        yield Finding(
            "left_out",
            "warning" if np.any(share[OVERALL_ROW] >= NOTABLE_MISSING_SHARE) else "note",
            f"Rows were left out: {listed(parts)}",
            "If they differ from the rest, the AUC does not speak for them.",
        )
    concentrated = (share >= np.fmax(HEAVY_MISSING_SHARE, 2 * share[OVERALL_ROW])) & (
        missing >= run.options.min_class_size
    )
    yield from across_segments(
        run,
        np.where(concentrated, missing, 0),
        ("left_out", "warning"),
        lambda segments: f"Missing scores or labels are concentrated in {segments}",
        lambda segment, models: listed(
            [f"{percent(share[segment, model])} for {run.models[model]}" for model in models]
        ),
        "Check the join or the scoring job for these rows.",
    )


def undefined(run: Run) -> Iterator[Finding]:
    def reasons(segment: int, models: np.ndarray) -> str:
        why = run.metrics.values("undefined_reason", [segment])
        if len(models) == len(run.models) and len(set(why)) == 1:
            return why[0]
        return listed([f"{why[model] or 'no rows'} for {run.models[model]}" for model in models])

    missing = ~run.defined & ~run.is_slice
    everywhere = np.flatnonzero(missing[OVERALL_ROW])
    if len(everywhere):
        yield Finding(
            "undefined",
            "problem",
            f"There is no overall AUC: {reasons(OVERALL_ROW, everywhere)}",
            "An AUC needs both classes. Check the label, its positive value and the row filter.",
        )
    no_gauc = np.flatnonzero(run.defined[OVERALL_ROW] & np.isnan(run.primary.value[OVERALL_ROW]))
    if len(no_gauc):
        yield Finding(
            "undefined",
            "problem",
            f"There is no overall GAUC for {model_names(run, no_gauc)}",
            f"No {run.options.unit} has both classes. Check the unit, or go by AUC.",
        )
    yield from across_segments(
        run,
        (missing & ~missing[OVERALL_ROW]) * (1 + run.sizes[:, None]),
        ("undefined", "note"),
        lambda segments: f"The AUC is undefined in {segments}",
        reasons,
        "An AUC needs both classes.",
    )


def look_alike_segments(run: Run) -> Iterator[Finding]:
    """Values are compared exactly, so one that was typed in two ways makes two segments."""
    first_spelling: dict[str, int] = {}
    twins = {}
    for segment, name in enumerate(run.segments[: run.present]):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().translate(_UNSEEN).split())
        if first_spelling.setdefault(plain, segment) != segment:
            twins[segment] = first_spelling[plain]
    yield from across_segments(
        run,
        np.ones(run.defined.shape),
        ("look_alike", "warning"),
        lambda segments: f"Only case, spaces or the form of a character set apart {segments}",
        lambda segment, _: f"beside {run.segments[twins[segment]]}",
        "If they are the same, merge them with the option derive.",
        list(twins),
    )


def _left_out(run: Run, counts: np.ndarray, reason: str) -> list[str]:
    if counts[0] > 0 and np.all(counts == counts[0]):
        return [f"{whole(counts[0])} with {reason}"]
    models = np.flatnonzero(counts > 0)
    cases = (f"{whole(counts[at])} with {reason} for {run.series[at].model}" for at in models)
    return [*dict.fromkeys(cases)]
