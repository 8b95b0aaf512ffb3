"""The metrics that every run adds to the `metrics` table, beside the AUC and its interval."""

from auc_spark.metrics import ks, partial_auc, precision_recall

METRICS = (
    ks.KS,
    precision_recall.AVERAGE_PRECISION,
    partial_auc.PARTIAL_AUC,
)
