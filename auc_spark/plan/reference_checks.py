"""Refuses a reference that answers another question than this run, or lacks what it needs."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import LimitError, OptionError
from auc_spark.inputs.labels import Labels
from auc_spark.metrics.rate_error import DECILES
from auc_spark.metrics.steps import STEPS
from auc_spark.options import Options, limits
from auc_spark.secrets import without_named_secrets

_TARGETS = ("fpr_targets", "tpr_targets", "top_shares", "top_counts", "precision_targets")
_COSTS = ("cost_fp", "cost_fn")


def check(metrics: pa.Table, theirs: Options, ours: Options, has_bands: bool) -> None:
    """`metrics` are the reference's, and `has_bands` says whether they hold `score_bands`."""
    if len(metrics) > limits.MAX_REFERENCE_MODEL_SEGMENTS:
        raise LimitError(
            f"The reference has {len(metrics):,} AUCs (models x segments), and the limit is "
            f"{limits.MAX_REFERENCE_MODEL_SEGMENTS:,}. Compute it with fewer segments."
        )
    if theirs.bins < STEPS or not (has_bands or np.isin(DECILES, theirs.top_shares).all()):
        raise OptionError(
            "The reference does not hold its score bands: that takes `bins` of 100 or more, and "
            "0.1 to 1 in tenths among `top_shares`. Compute it again with the defaults of both."
        )
    if theirs.is_multilabel != ours.is_multilabel:
        raise OptionError("Only one of this run and the reference has a list of labels.")
    if theirs.is_multiclass != ours.is_multiclass:
        raise OptionError("Only one of this run and the reference has more than two `classes`.")
    if theirs.ratings != ours.ratings:
        raise OptionError(
            f"The reference's `ratings` are {', '.join(theirs.ratings) or 'none'}, so its scores "
            "are on another scale. Give both runs the same list, with every rating of either."
        )
    for model in pc.unique(metrics["model"]).to_pylist():
        if ours.model or model in ours.scores:
            _check_model(model, theirs, ours)
    _check_positive(theirs, ours)
    _check_targets(theirs, ours)


def _check_model(model: str, theirs: Options, ours: Options) -> None:
    if (model in theirs.lower_is_positive) != (model in ours.lower_is_positive):
        raise OptionError(
            f"`lower_is_positive` names {model!r} in only one of this run and the reference."
        )
    # Each of several labels is a class, and classes are matched by their names.
    if ours.is_multilabel:
        return
    then, now = (each.label_of(model) or each.positive_count or "" for each in (theirs, ours))
    if then.lower() != now.lower():
        option = "positive_count" if ours.positive_count else "label"
        raise OptionError(
            f"The reference judged {model!r} by the label {then!r}, and this run by {now!r}. If "
            f"they are the same outcome, give this run's the reference's name: derive {then} = "
            f"{now} (--derive {then}={now}), and set `{option}` to {then!r}."
        )
    _check_derived_label(now, theirs.derive.get(then, ""), ours.derive.get(now, ""))


def _check_derived_label(label: str, their_sql: str, our_sql: str) -> None:
    """One side may compute the label that the other reads, but not rewrite it, as `1 - y` does."""
    then, now = _formula(their_sql), _formula(our_sql)
    is_renamed = our_sql and not now
    if then == now or is_renamed:
        return
    if (then and now) or _mentions(their_sql if then else our_sql, label):
        raise OptionError(
            f"The reference's label {label!r} is {their_sql or label!r}, and this run's is "
            f"{without_named_secrets(our_sql) or label!r}. Compute the reference again with this "
            "run's label. If both mean the same, derive it under a new name, and then "
            f"{label} from that."
        )


def _formula(sql: str) -> str:
    """A label's SQL as it is saved, less spaces and dates. Empty if it is only a column."""
    text = re.sub(r"\d{4}-\d\d-\d\d", "", without_named_secrets(sql)).strip().lower()
    return "" if text.strip("`").isidentifier() else "".join(text.split())


def _mentions(sql: str, column: str) -> bool:
    from auc_spark.sql.mentions import mentions_in

    return any(mention.name.lower() == column.lower() for mention in mentions_in(sql))


def _check_positive(theirs: Options, ours: Options) -> None:
    if ours.is_multiclass or ours.positive_count or theirs.positive_count:
        return
    then, now = (each.positive or "1" for each in (theirs, ours))
    # Labels are compared by meaning, so `true` and `1` are one class.
    is_positive, _ = Labels(Options(positive=now)).classify(pa.array([then]))
    if not is_positive[0]:
        raise OptionError(
            f"The reference's positive class is {then!r}, and this run's is {now!r}. Use the "
            "same `positive`. If only the spelling differs, `derive` the label in the reference's "
            "spelling under a new name, and then under its own."
        )


def _check_targets(theirs: Options, ours: Options) -> None:
    """Only what the user asked for is missed. A default target that it lacks just has no row."""
    defaults = Options()
    for name in _TARGETS:
        wanted = getattr(ours, name)
        lacking = sorted(set(wanted) - set(getattr(theirs, name)))
        if lacking and wanted != getattr(defaults, name):
            raise OptionError(
                f"The reference saved no threshold for {lacking[0]:g} of `{name}`. Compute it "
                f"again with this run's `{name}`."
            )
    then, now, default = ([getattr(each, c) for c in _COSTS] for each in (theirs, ours, defaults))
    if now not in (then, default):
        raise OptionError(
            f"The reference chose its threshold for `cost_fp` {then[0]:g} and `cost_fn` "
            f"{then[1]:g}. Compute it again with this run's costs."
        )
