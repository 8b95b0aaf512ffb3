"""Words each cause as a finding: one for the whole model, and one for all its segments."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.causes import Located
from auc_spark.diagnosis.finding import MOST_EXAMPLES, Example, Finding, Severity
from auc_spark.diagnosis.run import OVERALL_ROW, Run
from auc_spark.diagnosis.wording import counted, fixed, listed
from auc_spark.metrics.columns import Array

MOST_MODELS_TOLD = 3


def findings_of(
    answers: Answers, cause: Located, everything: Sequence[Located]
) -> Iterator[Finding]:
    run = answers.run
    others = [
        each for each in everything if cause.explains and each.check.order > cause.check.order
    ]
    for places in (cause.causes & run.is_overall, cause.causes & ~run.is_overall):
        if places.any():
            covered = cause.covers(run, places)
            symptoms = [
                each
                for each in others
                if (each.places & ~each.causes & each.check.accounted_for(answers, covered)).any()
            ]
            yield _finding(answers, cause, places, symptoms)


def _finding(answers: Answers, cause: Located, places: Array, symptoms: list[Located]) -> Finding:
    run, fault = answers.run, cause.fault
    models = np.flatnonzero(places.any(axis=0))
    segments = _examples_first(cause, places)
    is_overall = segments[0] == OVERALL_ROW
    words = {
        "models": model_names(run, models),
        "metric": run.primary.label,
        "baseline": baseline_names(run, models),
        "labelling": _labelling(run),
        "where": "overall" if is_overall else f"in {counted(len(segments), cause.check.noun)}",
    }
    headline = fault.headline if "{where}" in fault.headline else fault.headline + " {where}"
    headline = headline.format_map(words)
    symptoms = [each for each in symptoms if each.fault.kind != fault.kind]
    also = tuple(dict.fromkeys(each.fault.kind for each in symptoms))
    notes = [_seen(answers, cause, symptoms, segment) for segment in segments[:MOST_EXAMPLES]]
    if is_overall:
        advice = f"{notes[0]}. {(fault.overall_advice or fault.advice).format_map(words)}"
        return Finding(fault.kind, fault.severity, headline, advice.strip(), also=also)
    names = tuple(run.segments[segment] for segment in segments)
    advice = f"{fault.advice.format_map(words)} {_echoes(run, cause, models)}".strip()
    first_models = places[segments[:MOST_EXAMPLES]].argmax(axis=1).tolist()
    examples = tuple(map(Example, names, notes, first_models))
    more = len(names) - len(examples)
    return Finding(fault.kind, fault.severity, headline, advice, examples, more, also, names)


def _labelling(run: Run) -> str:
    if run.options.positive_count:
        return f"{run.options.positive_count} counts the positives"
    if len(run.targets) == 1:
        return f"{run.info.positive} is the positive label"
    has_classes = run.options.is_multiclass
    return "the score columns match the classes" if has_classes else "the right label is positive"


def _examples_first(cause: Located, places: Array) -> list[int]:
    """The worst first. Errors in both directions cancel overall, so the second is of the other."""
    segments = cause.worst_first(places)
    signs = np.sign((cause.answer.sign * places)[segments].sum(axis=1))
    opposite = int(np.argmax(signs == -signs[0]))
    order = segments.tolist()
    if opposite:
        order.insert(1, order.pop(opposite))
    return order


def _seen(answers: Answers, cause: Located, symptoms: list[Located], segment: int) -> str:
    """For each model the cause and its first symptom, or else just a symptom."""
    run = answers.run
    covered = cause.covers(run, cause.causes)[segment]
    seen = []
    for model in np.argsort(~cause.causes[segment], kind="stable").tolist():
        beside = [
            each
            for each in symptoms
            if covered[model] and each.explains and each.places[segment, model]
        ]
        if cause.causes[segment, model]:
            beside = [cause, *(each for each in beside if not each.check.repeats_the_auc)][:2]
        else:
            beside = beside[:1]
        if told := [each.check.tell(answers, segment, model) for each in beside]:
            seen.append(f"{run.models[model]} {', and it '.join(told)}")
    more = [f"likewise {len(seen) - MOST_MODELS_TOLD:,} more"] * (len(seen) > MOST_MODELS_TOLD)
    return "; ".join(seen[:MOST_MODELS_TOLD] + more)


def _echoes(run: Run, cause: Located, models: Array) -> str:
    """The table and the cards count every segment that fails, so the finding accounts for all."""
    if cause.fault.severity == "note":
        return ""
    fails = cause.answer.fails & (cause.answer.fault == cause.check.faults.index(cause.fault))
    echoes = (fails & ~cause.places.any(axis=1, keepdims=True))[:, models].any(axis=1)
    where = ["overall"] if echoes[OVERALL_ROW] else []
    if count := int(np.count_nonzero(echoes & ~run.is_overall[:, 0])):
        where.append(f"in {counted(count, 'other segment')}")
    return f"It also shows {listed(where)}, but no separate cause stands out." if where else ""


def across_segments(
    run: Run,
    marked: Array,
    what: tuple[str, Severity],
    headline: str,
    note: Callable[[int, Array], str],
    advice: str,
) -> Iterator[Finding]:
    """A remark on the marked segments, the largest first.

    `what` is its kind and severity. In `headline`, {segments} stands for their number. `note`
    gets a segment and its marked models.
    """
    segments = np.flatnonzero((marked & run.is_part).any(axis=1))
    segments = segments[np.argsort(-run.sizes[segments], kind="stable")]
    if len(segments):
        names = tuple(map(run.segments.__getitem__, segments.tolist()))
        examples = tuple(
            Example(
                run.segments[at], note(at, np.flatnonzero(marked[at])), int(marked[at].argmax())
            )
            for at in segments[:MOST_EXAMPLES]
        )
        headline = headline.replace("{segments}", counted(len(names), "segment"))
        yield Finding(*what, headline, advice, examples, len(names) - len(examples), (), names)


def model_figures(run: Run, figures: Array, models: Array) -> str:
    return listed([f"{run.models[model]} {fixed(figures[model], run.digits)}" for model in models])


def model_names(run: Run, models: Array) -> str:
    return listed([run.models[model] for model in models])


def baseline_names(run: Run, models: Array) -> str:
    """With several classes, each is compared with the same class of the baseline."""
    baselines = (run.options.baseline_of(run.series[model].model) for model in models)
    return listed([*dict.fromkeys(map(str, baselines))])
