"""What to evaluate: the options of `evaluate`, which the job file and the flags share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from auc_spark import limits, spellings
from auc_spark.declare import (
    OptionGroup,
    named,
    number,
    one_of,
    option,
    several,
    switch,
    text,
    whole,
)
from auc_spark.errors import OptionError, did_you_mean


@dataclass(frozen=True)
class Options(OptionGroup):
    label: str | Mapping[str, str] | None = option(
        None,
        spellings.one_or_each(spellings.column, "label"),
        "column that holds the true class, for all models or for one",
        flag="label",
        value="[MODEL=]COLUMN",
    )
    positive: str | None = option(
        None, str, "label of the positive class, unless labels are 0/1, -1/1 or true/false"
    )
    classes: tuple[str, ...] = option(
        (),
        spellings.classes,
        "value of the label, in the order of a vector score's elements",
        flag="class",
        value="VALUE",
    )
    scores: tuple[str, ...] | Mapping[str, tuple[str, ...]] = option(
        (),
        spellings.score_columns,
        "column that holds a model's scores; with --class, also MODEL=COLUMN,COLUMN,...",
        flag="score",
        value="COLUMN",
    )
    only: Mapping[str, str] = option(
        {},
        spellings.by_model(text),
        "the rows that are this model's",
        flag="only",
        value="MODEL=SQL",
    )
    model: str | None = option(
        None, spellings.column, "in a long table, the column that names the model", value="COLUMN"
    )
    id: str | None = option(
        None,
        spellings.column,
        "key of a row: pairs rows across the models of a long table, or else must not repeat",
        value="COLUMN",
    )
    lower_is_positive: tuple[str, ...] = option(
        (),
        several(str),
        "model whose low scores mean positive",
        flag="lower_is_positive",
        value="MODEL",
    )
    segments: tuple[tuple[str, ...], ...] = option(
        (),
        spellings.segmentations,
        "column to segment by, or columns to cross",
        flag="segment",
        value="COLUMN[,COLUMN]",
    )
    protected: tuple[str, ...] = option(
        (),
        several(spellings.column),
        "column whose groups are compared with the other rows",
        flag="protected",
        value="COLUMN",
    )
    explore: tuple[str, ...] = option(
        (),
        several(spellings.column),
        "column, or pattern such as f*, to search for weak slices",
        flag="explore",
        value="COLUMN",
    )
    derive: Mapping[str, str] = option(
        {},
        named(text),
        "named Spark SQL expression to use as a column",
        flag="derive",
        value="NAME=SQL",
    )
    where: str | None = option(None, text, "keep the rows that meet this condition", value="SQL")
    weight: str | None = option(None, spellings.column, "column of row importances", value="COLUMN")
    count: str | None = option(
        None, spellings.column, "column that says how many rows each row stands for", value="COLUMN"
    )
    positive_count: str | None = option(
        None, spellings.column, "column that says how many of `count` are positive", value="COLUMN"
    )
    unit: str | None = option(
        None,
        spellings.column,
        "column of the user, query or patient: adds GAUC and cluster-robust intervals",
        value="COLUMN",
    )
    baseline: str | Mapping[str, str] | None = option(
        None,
        spellings.one_or_each(str, "baseline"),
        "model to compare the others with, or to compare one with",
        flag="baseline",
        value="[MODEL=]MODEL",
    )
    paired: bool = option(
        True, switch, "false for A/B arms, where each model scored its own rows", value="BOOL"
    )
    bins: int = option(200, whole(2, limits.MAX_BINS), "resolution of the curves", value="N")
    fpr_targets: tuple[float, ...] = option(
        (0.001, 0.01, 0.1),
        spellings.rates,
        "report the best TPR at this FPR",
        flag="fpr_target",
        value="RATE",
    )
    tpr_targets: tuple[float, ...] = option(
        (0.8, 0.9, 0.95),
        spellings.rates,
        "report the least FPR at this TPR",
        flag="tpr_target",
        value="RATE",
    )
    thresholds: tuple[float, ...] | Mapping[str, tuple[float, ...]] = option(
        (),
        spellings.thresholds,
        "report the confusion counts at this score",
        flag="threshold",
        value="[MODEL=]SCORE",
    )
    top_shares: tuple[float, ...] = option(
        (0.01, 0.05, *(tenths / 10 for tenths in range(1, 11))),
        several(spellings.share, limits.MAX_TARGETS),
        "report the effect of flagging this share of the rows",
        flag="top_share",
        value="SHARE",
    )
    top_counts: tuple[float, ...] = option(
        (),
        several(whole(1, limits.MAX_EXACT_INTEGER), limits.MAX_TARGETS),
        "report the effect of flagging at most this many rows",
        flag="top_count",
        value="N",
    )
    precision_targets: tuple[float, ...] = option(
        (),
        several(spellings.share, limits.MAX_TARGETS),
        "report the best TPR at this precision",
        flag="precision_target",
        value="RATE",
    )
    amount: str | None = option(
        None,
        spellings.column,
        "column of money: adds how much each operating point catches",
        value="COLUMN",
    )
    probabilities: tuple[str, ...] = option(
        (),
        several(str),
        "model whose scores are probabilities: adds its calibration",
        flag="probabilities",
        value="MODEL",
    )
    primary_metric: str = option(
        "auc",
        one_of("auc", "gauc"),
        "what the report and the gates judge by default",
        value="auc|gauc",
    )
    reference: str | None = option(
        None, spellings.location, "output folder of the result to compare with", value="FOLDER"
    )
    reference_date: str | None = option(None, str, "the date of `reference`", value="YYYY-MM-DD")
    reference_where: str | None = option(
        None, text, "the rows to compare with; the others are evaluated", value="SQL"
    )
    cost_fp: float = option(1.0, spellings.cost, "cost of a false positive", value="COST")
    cost_fn: float = option(1.0, spellings.cost, "cost of a false negative", value="COST")
    max_fpr: float = option(0.1, spellings.share, "upper FPR of the partial AUC", value="RATE")
    confidence: float = option(
        0.95,
        number(lambda x: 0 < x < 1, "a level between 0 and 1, such as 0.95"),
        "level of the intervals",
        value="LEVEL",
    )
    min_class_size: int = option(
        30,
        whole(0, 10**9),
        "a segment with fewer rows (units) of either class is a small sample",
        value="N",
    )
    grades: tuple[float, ...] = option(
        (0.6, 0.7, 0.9),
        spellings.grades,
        "the least AUCs that the report calls weak, usable and excellent, or none",
        value="AUC,AUC,AUC",
    )
    title: str | None = option(None, text, "name of the report", value="TEXT")
    engine: str = option(
        "auto",
        one_of("auto", "spark", "local"),
        "where to compute: on Spark, or in this process with no JVM",
        value="auto|spark|local",
    )

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """`lower_is_positive` may be true for all the score columns, or false."""
        given = spellings.with_class_columns(given)
        if isinstance(for_all := given.get("lower_is_positive"), bool):
            if for_all and given.get("model") is not None:
                raise OptionError("In a long table, `lower_is_positive` lists the models' names.")
            given = {**given, "lower_is_positive": given.get("scores") if for_all else None}
        options = super().of(given)
        # A protected column is a segmentation too.
        more = [(name,) for name in options.protected if (name,) not in options.segments]
        return replace(options, segments=(*options.segments, *more)) if more else options

    @property
    def is_multiclass(self) -> bool:
        return len(self.classes) > 2

    @property
    def rankings_of_a_model(self) -> int:
        return len(self.classes) if self.is_multiclass else 1

    @property
    def labels(self) -> tuple[str, ...]:
        """The label columns."""
        if isinstance(self.label, Mapping):
            return tuple(dict.fromkeys(self.label.values()))
        return (self.label,) if self.label else ()

    def label_of(self, model: str) -> str | None:
        return self.label[model] if isinstance(self.label, Mapping) else self.label

    def baseline_of(self, model: str) -> str | None:
        """The model that this one is compared with, if any."""
        baseline = self.baseline.get(model) if isinstance(self.baseline, Mapping) else self.baseline
        if baseline is None or baseline == model or self.label_of(baseline) != self.label_of(model):
            return None
        return baseline

    @property
    def crosses(self) -> tuple[tuple[str, ...], ...]:
        """The columns of each segmentation. Number 0, with none, is the whole table."""
        return ((), *self.segments)

    @property
    def segment_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for cross in self.segments for column in cross))

    @property
    def pairs_rows(self) -> bool:
        return self.baseline is not None and self.paired

    @property
    def has_reference(self) -> bool:
        return bool(self.reference or self.reference_where)

    def on_reference_rows(self) -> Self:
        """For the rows of `reference_where`, with only what a reference needs."""
        unneeded = ("reference_where", "baseline", "thresholds", "probabilities", "amount")
        plain = {name: getattr(Options(), name) for name in (*unneeded, "bins", "top_shares")}
        return replace(self._narrowed(f"({self.reference_where}\n)"), **plain)

    def on_evaluated_rows(self) -> Self:
        if not self.reference_where:
            return self
        return self._narrowed(f"({self.reference_where}\n) IS NOT TRUE")

    def _narrowed(self, condition: str) -> Self:
        # The line ends close any comment.
        return replace(self, where=f"({self.where}\n) AND {condition}" if self.where else condition)

    def thresholds_of(self, model: str) -> tuple[float, ...]:
        given = self.thresholds
        return given.get(model, ()) if isinstance(given, Mapping) else given

    def check(self) -> None:
        faults = {
            "Name at least one score column with `scores` (--score).": not self.scores,
            "Name the label column with `label`, or give `count` and `positive_count`.": (
                not self.label and not self.positive_count
            ),
            "`positive_count` replaces `label` and `positive`: give one or the other.": (
                self.positive_count and (self.label or self.positive)
            ),
            "In a long table (`model`), all models share `label` and the rows of `where`; "
            "`only` needs a column for each model.": (
                self.model and (self.only or isinstance(self.label, Mapping))
            ),
            "A column for each class needs `classes`, with as many values in the same order.": (
                isinstance(self.scores, Mapping)
                and any(len(columns) != len(self.classes) for columns in self.scores.values())
            ),
            "With more than two `classes`, each is positive in turn: leave out `positive`, "
            "`positive_count` and `explore`.": (
                self.is_multiclass and (self.positive or self.positive_count or self.explore)
            ),
            "A paired comparison of more than two `classes` needs a score column for each model, "
            "not a long table.": self.is_multiclass and self.model and self.pairs_rows,
            "`positive_count` needs `count`, the column of all rows.": (
                self.positive_count and not self.count
            ),
            "A long table (`model`) has one score column.": self.model and len(self.scores) > 1,
            "A paired comparison in a long table needs `id`, the key that pairs its rows. "
            "If each model scored its own rows, set `paired` to false.": (
                self.model and self.pairs_rows and not self.id
            ),
            "`primary_metric` gauc needs `unit`.": self.primary_metric == "gauc" and not self.unit,
            "Give `reference` or `reference_where`, not both.": (
                self.reference and self.reference_where
            ),
            "`reference_date` needs `reference`.": self.reference_date and not self.reference,
            "`cost_fp` and `cost_fn` cannot both be 0.": not self.cost_fp and not self.cost_fn,
        }
        for message, found in faults.items():
            if found:
                raise OptionError(message)
        if not self.model:
            self.check_models(tuple(self.scores))

    def check_models(self, models: tuple[str, ...]) -> None:
        """A long table names its models in the data, so there this check waits for the scan."""
        baselines = self.baseline or {}
        if isinstance(baselines, str):
            baselines = {baselines: baselines}
        mentions = {
            "baseline": [*baselines, *baselines.values()],
            "label": self.label if isinstance(self.label, Mapping) else [],
            "only": self.only,
            "lower_is_positive": self.lower_is_positive,
            "probabilities": self.probabilities,
            "thresholds": self.thresholds if isinstance(self.thresholds, Mapping) else [],
        }
        for name, mentioned in mentions.items():
            for model in mentioned:
                if model not in models:
                    raise OptionError(
                        f"`{name}` names {model!r}, but the models are "
                        f"{', '.join(map(repr, models))}.{did_you_mean(model, models)}"
                    )
        if isinstance(self.label, Mapping) and (lacking := set(models) - set(self.label)):
            raise OptionError(f"`label` gives no column for the model {min(lacking)!r}.")
        for model, baseline in baselines.items():
            if self.label_of(model) != self.label_of(baseline):
                raise OptionError(
                    f"`baseline` compares {model!r} with {baseline!r}, but their labels differ."
                )
        if baselines and not any(map(self.baseline_of, models)):
            raise OptionError(
                "`baseline` needs a second model, of the same label, to compare with."
            )
