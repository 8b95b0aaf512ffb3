"""The one shape in which every score table reaches the engine."""

from dataclasses import dataclass

from pyspark.sql import DataFrame


@dataclass(frozen=True)
class ScoreFrame:
    """A table with only these columns, each present only where the options call for it.

    label            boolean, a number or text; null or NaN when missing
    score_0, ...     float or double, in the order of `models`; null or NaN when missing
    model            text: in a long table, the model that `score_0` belongs to
    segment_0, ...   text, integer, boolean or date, in the order of `Options.segment_columns`
    weight           double
    count            double or integer
    positive_count   double or integer
    unit             long: the value if it is an integer, else its hash; null when missing
    problem          text: null, or the message that refuses the input because of this row

    The engine checks what the values mean: which label is positive, a third label, and weights
    and counts that are missing, negative, fractional or infinite.
    """

    frame: DataFrame
    # Empty where the `model` column names them.
    models: tuple[str, ...]
    # In a long table turned wide, null says that the model has no such row, and NaN that its
    # score is missing.
    null_is_absent: bool = False
