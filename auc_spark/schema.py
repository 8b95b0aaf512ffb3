"""The columns of the result tables."""

import pyarrow as pa

from auc_spark.options import Options

OVERALL = "overall"
KEYS = ("model", "segmentation", "segment")
TABLES = (
    "metrics",
    "curves",
    "operating_points",
    "gains",
    "cost_curves",
    "comparisons",
    "breakdown",
)
# The columns that count unused rows, and what such a row has.
LEFT_OUT = {"missing_label": "no label", "missing_score": "no score", "zero_weight": "weight 0"}
EXACT = pa.decimal128(38, 1)


def table_schemas(options: Options) -> dict[str, pa.Schema]:
    def columns(names: str, kind: pa.DataType) -> list[pa.Field]:
        return [pa.field(name, kind) for name in names.split()]

    text, whole, real, flag = pa.string(), pa.int64(), pa.float64(), pa.bool_()
    mass = real if options.weight else whole
    keys = columns(" ".join(KEYS), text)
    weighted = columns("positive_weight negative_weight", real) + columns("zero_weight", whole)
    by_unit = columns("gauc gauc_unweighted", real)
    by_unit += columns("units units_skipped missing_unit", whole)
    fields = {
        "metrics": keys
        + columns("segment_values", pa.map_(text, text))
        + columns("rows positives negatives missing_label missing_score", whole)
        + columns("rank_sum concordant_pairs tied_pairs", EXACT)
        + columns("auc", real)
        + columns("undefined_reason", text)
        + columns("small_sample", flag)
        + columns("auc_se auc_low auc_high gini ks average_precision partial_auc", real)
        + (weighted if options.weight else [])
        + (by_unit if options.unit else []),
        "curves": keys
        + columns("threshold", real)
        + columns("tp fp", mass)
        + columns("tpr fpr precision", real),
        "operating_points": keys
        + columns("rule", text)
        + columns("target threshold", real)
        + columns("tp fp tn fn", mass)
        + columns("tpr fpr precision lift", real),
        "gains": keys
        + columns("score_from score_to", real)
        + columns("rows", mass)
        + columns("share", real)
        + columns("positives", mass)
        + columns("positive_rate lift cumulative_tpr cumulative_fpr", real),
        "cost_curves": keys + columns("probability_cost expected_cost threshold", real),
        "comparisons": keys
        + columns("baseline", text)
        + columns("rows", whole)
        + columns("auc baseline_auc difference se low high z p_value p_adjusted", real)
        + columns("dominance", text)
        + columns("ahead_fpr_ranges", pa.list_(pa.list_(real))),
        "breakdown": keys[:2]
        + columns("within_auc between_auc within_pair_share", real)
        + columns("reversal", flag),
    }
    return {name: pa.schema(fields[name]) for name in TABLES}
