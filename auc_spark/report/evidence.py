"""What was seen of a model in a segment, in words that follow the model's name."""

from auc_spark.report.run import OVERALL_ROW, Run
from auc_spark.report.wording import counted, difference, fixed, times


def against_expected(run: Run, segment: int, model: int) -> str:
    auc, expected = (run.metrics[name][segment, model] for name in ("auc", "expected_auc"))
    return f"has AUC {fixed(auc, run.digits)} where {fixed(expected, run.digits)} is expected"


def against_overall(run: Run, segment: int, model: int) -> str:
    here, overall = (
        fixed(run.primary.value[at, model], run.digits) for at in (segment, OVERALL_ROW)
    )
    return f"has {run.primary.label} {here} against {overall} overall"


def against_baseline(run: Run, segment: int, model: int) -> str:
    drop = difference(-run.primary.difference[segment, model], sign="")
    words = f"is {drop} below {run.series[model].baseline}"
    shared = shared_rows(run, segment, model)
    return f"{words}: {shared}" if shared else words


def shared_rows(run: Run, segment: int, model: int) -> str:
    """Each model's own AUC may say the opposite of the comparison, if their rows differ."""
    if not run.on_other_rows[segment, model]:
        return ""
    rows, auc, baseline = (
        run.comparisons[name][segment, model] for name in ("rows", "auc", "baseline_auc")
    )
    return (
        f"AUC {fixed(auc, run.digits)} against {fixed(baseline, run.digits)} "
        f"on the {counted(rows, 'row')} that both scored"
    )


def against_reference(run: Run, segment: int, model: int) -> str:
    before, now, mix, ranking = (
        run.stability[name][segment, model]
        for name in ("reference_auc", "auc", "mix_effect", "ranking_effect")
    )
    return (
        f"went from {fixed(before, run.digits)} to {fixed(now, run.digits)}: "
        f"ranking {fixed(ranking, run.digits, '+')}, mix {fixed(mix, run.digits, '+')}"
    )


def shift(run: Run, segment: int, model: int) -> str:
    return f"has PSI {fixed(run.stability['psi'][segment, model], 2)}"


def calibration(run: Run, segment: int, model: int) -> str:
    ratio = run.metrics["calibration_ratio"][segment, model]
    return f"predicts {times(ratio)} the positive rate"
