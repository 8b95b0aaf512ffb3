"""Each option's name, default, spelling and help. docs/options.md explains them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from auc_spark.options import limits, spellings
from auc_spark.options.declare import (
    OptionGroup,
    named,
    number,
    one_of,
    option,
    several,
    share,
    switch,
    text,
    whole,
)


@dataclass(frozen=True)
class Declared(OptionGroup):
    label: str | tuple[str, ...] | Mapping[str, str] | None = option(
        None,
        spellings.labels,
        "column that holds the true class, for all models or for one; repeat it for multi-label",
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
    ratings: tuple[str, ...] = option(
        (),
        spellings.ratings,
        "value of a text score, from the least to the most likely positive",
        flag="rating",
        value="VALUE[,VALUE]",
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
    label_input: Any = option(
        None,
        spellings.label_inputs,
        "file, folder or glob that holds the label, joined on --id",
        flag="label_input",
        value="[MODEL=]PATH",
    )
    label_table: str | Mapping[str, str] | None = option(
        None,
        spellings.one_or_each(text, "label-table"),
        "catalog table that holds the label, joined on --id",
        flag="label_table",
        value="[MODEL=]NAME",
    )
    label_if_absent: str | None = option(
        None, str, "label of a row that the labels' table lacks", value="VALUE"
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
    bands: Mapping[str, int | tuple[float, ...]] = option(
        {},
        named(spellings.bands),
        "number to segment by: in about N equal bands, or cut at these edges",
        flag="band",
        value="COLUMN=N|EDGE,EDGE",
    )
    time: str | None = option(
        None, spellings.column, "column of each row's date or time", value="COLUMN"
    )
    every: tuple[str, ...] = option(
        (),
        spellings.periods,
        f"period of --time to segment by: {', '.join(spellings.PERIODS)}",
        flag="every",
        value="PERIOD",
    )
    label_delay: str | None = option(
        None,
        spellings.delay,
        "how long after --time a label is final, such as 7d or 36h",
        value="DELAY",
    )
    as_of: str | None = option(
        None, spellings.moment, "when the labels were taken, if not now", value="TIME"
    )
    fold: str | None = option(
        None,
        spellings.column,
        "column of the cross-validation fold or the seed: adds the figures across folds",
        value="COLUMN",
    )
    protected: tuple[str, ...] = option(
        (),
        several(spellings.column),
        "column whose groups are compared with the other rows",
        flag="protected",
        value="COLUMN",
    )
    reference_groups: Mapping[str, str] = option(
        {},
        named(spellings.segment_value),
        "group of a protected column to compare with, in place of all other rows",
        flag="reference_group",
        value="COLUMN=VALUE",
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
    swaps: bool = option(
        False,
        switch,
        "count the rows that only the challenger, or only the baseline, flags",
        value="BOOL",
    )
    mistakes: int = option(
        0,
        whole(0, limits.MAX_MISTAKES),
        "save this many highest-scored negatives and lowest-scored positives of each model",
        value="N",
    )
    keep: tuple[str, ...] = option(
        (),
        several(spellings.column, limits.MAX_KEPT_COLUMNS),
        "column to show with each mistake",
        flag="keep",
        value="COLUMN",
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
        several(share, limits.MAX_TARGETS),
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
        several(share, limits.MAX_TARGETS),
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
    score_edges: tuple[float, ...] | Mapping[str, tuple[float, ...]] = option(
        (),
        spellings.score_edges,
        "edges of the score bands of PSI and calibration",
        flag="score_edge",
        value="[MODEL=]SCORE[,SCORE]",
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
    max_fpr: float = option(0.1, share, "upper FPR of the partial AUC", value="RATE")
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
