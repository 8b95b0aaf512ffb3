"""Refuses the options that do not fit together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from auc_spark.errors import OptionError, did_you_mean

if TYPE_CHECKING:
    from auc_spark.options import Options


def check_columns(options: Options) -> None:
    if not options.scores:
        raise OptionError("Name at least one score column with `scores` (--score).")
    if not options.label and not options.positive_count:
        raise OptionError(
            "Name the label column with `label`, or give `count` and `positive_count`."
        )
    if options.positive_count and (options.label or options.positive):
        raise OptionError(
            "`positive_count` replaces `label` and `positive`: give one or the other."
        )
    if options.positive_count and not options.count:
        raise OptionError("`positive_count` needs `count`, the column of all rows.")
    if options.model and (options.only or isinstance(options.label, Mapping)):
        raise OptionError(
            "In a long table (`model`), all models share `label` and the rows of `where`; "
            "`only` needs a column for each model."
        )
    if options.model and len(options.scores) > 1:
        raise OptionError("A long table (`model`) has one score column.")


def check_classes(options: Options) -> None:
    if options.is_multilabel and options.classes != options.label:
        raise OptionError("With several `label` columns, each is a class: leave out `classes`.")
    class_columns = options.scores.values() if isinstance(options.scores, Mapping) else ()
    if any(len(columns) != len(options.classes) for columns in class_columns):
        raise OptionError(
            "A column for each class needs `classes`, with as many values in the same order."
        )
    if options.is_multiclass and (options.positive or options.positive_count or options.explore):
        raise OptionError(
            "With more than two `classes`, each is positive in turn: leave out `positive`, "
            "`positive_count` and `explore`."
        )
    if options.is_multiclass and options.model and options.pairs_rows:
        raise OptionError(
            "A paired comparison of more than two `classes` needs a score column for each model, "
            "not a long table."
        )


def check_analyses(options: Options) -> None:
    if options.model and options.pairs_rows and not options.id:
        raise OptionError(
            "A paired comparison in a long table needs `id`, the key that pairs its rows. "
            "If each model scored its own rows, set `paired` to false."
        )
    if options.primary_metric == "gauc" and not options.unit:
        raise OptionError("`primary_metric` gauc needs `unit`.")
    if options.reference and options.reference_where:
        raise OptionError("Give `reference` or `reference_where`, not both.")
    if options.reference_date and not options.reference:
        raise OptionError("`reference_date` needs `reference`.")
    if not options.cost_fp and not options.cost_fn:
        raise OptionError("`cost_fp` and `cost_fn` cannot both be 0.")


def check_companions(options: Options) -> None:
    """Refuses an option that would do nothing without another."""
    has_label_table = options.label_input is not None or options.label_table is not None
    needs = (
        ("label_input", options.id, "`id`, the key on which the labels are joined"),
        ("label_table", options.id, "`id`, the key on which the labels are joined"),
        ("label_if_absent", has_label_table, "`label_input` or `label_table`"),
        ("every", options.time, "`time`, the column of each row's date or time"),
        ("label_delay", options.time, "`time`, the column of each row's date or time"),
        ("as_of", options.label_delay, "`label_delay`"),
        ("time", options.every or options.label_delay, "`every`, such as day, or `label_delay`"),
        ("swaps", options.pairs_rows, "a paired `baseline`"),
        ("keep", options.mistakes, "`mistakes`"),
    )
    for name, is_there, companion in needs:
        value = getattr(options, name)
        is_given = value is not None if name == "label_input" else value
        if is_given and not is_there:
            raise OptionError(f"`{name}` needs {companion}.")
    if options.label_input is not None and options.label_table:
        raise OptionError("Give `label_input` or `label_table`, not both.")
    for column in options.reference_groups:
        if column not in options.protected:
            raise OptionError(f"`reference_groups` names {column!r}, which is not in `protected`.")


def check_time(options: Options) -> None:
    own = {column for cross in options.segments for column in cross}
    own |= {*options.protected, *options.bands, options.fold or ""}
    for period in options.every:
        if period in own:
            raise OptionError(
                f"`every` names its segments {period!r}, and so does a column that the job "
                "segments by. Give that column another name with `derive`."
            )


def check_models(options: Options, models: tuple[str, ...]) -> None:
    baselines = options.baseline or {}
    if isinstance(baselines, str):
        baselines = {baselines: baselines}
    mentions = {
        "baseline": [*baselines, *baselines.values()],
        "label": options.label if isinstance(options.label, Mapping) else [],
        "only": options.only,
        "lower_is_positive": options.lower_is_positive,
        "probabilities": options.probabilities,
    }
    for name in ("thresholds", "score_edges", "label_input", "label_table"):
        if isinstance(each_model := getattr(options, name), Mapping):
            mentions[name] = each_model
    for name, mentioned in mentions.items():
        for model in mentioned:
            if model not in models:
                raise OptionError(
                    f"`{name}` names {model!r}, but the models are "
                    f"{', '.join(map(repr, models))}.{did_you_mean(model, models)}"
                )
    if isinstance(options.label, Mapping) and (lacking := set(models) - set(options.label)):
        raise OptionError(f"`label` gives no column for the model {min(lacking)!r}.")
    for model, baseline in baselines.items():
        if options.label_of(model) != options.label_of(baseline):
            raise OptionError(
                f"`baseline` compares {model!r} with {baseline!r}, but their labels differ."
            )
    if baselines and not any(map(options.baseline_of, models)):
        raise OptionError("`baseline` needs a second model, of the same label, to compare with.")
