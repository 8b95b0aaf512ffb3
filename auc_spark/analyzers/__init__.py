"""The analyses. Each declares its columns, and the tables, saving and gates read that."""

from auc_spark.analyzers.analyzer import Analyzer
from auc_spark.analyzers.auc import Auc
from auc_spark.analyzers.breakdown import Breakdown
from auc_spark.analyzers.calibration import Calibration, MulticlassLosses
from auc_spark.analyzers.calibration_fit import CalibrationFit
from auc_spark.analyzers.classes import ClassPairs, Multiclass
from auc_spark.analyzers.comparison import Comparison
from auc_spark.analyzers.cost_curve import CostCurve
from auc_spark.analyzers.counts import Counts, Weights
from auc_spark.analyzers.curves import BinnedCurves
from auc_spark.analyzers.disparities import Disparities
from auc_spark.analyzers.expected_auc import ExpectedAuc
from auc_spark.analyzers.folds import Folds
from auc_spark.analyzers.gains import Gains
from auc_spark.analyzers.gauc import Gauc, GaucComparison
from auc_spark.analyzers.intervals import Intervals
from auc_spark.analyzers.ks import Ks
from auc_spark.analyzers.mistakes import Mistakes
from auc_spark.analyzers.operating_points import OperatingPoints
from auc_spark.analyzers.partial_auc import PartialAuc
from auc_spark.analyzers.periods import Periods
from auc_spark.analyzers.precision_interval import AveragePrecisionInterval
from auc_spark.analyzers.precision_recall import AveragePrecision
from auc_spark.analyzers.reliability import Reliability
from auc_spark.analyzers.score_bands import ScoreBands
from auc_spark.analyzers.slices import Slices
from auc_spark.analyzers.stability import Stability
from auc_spark.analyzers.stability_bands import SegmentPsi, StabilityBands
from auc_spark.analyzers.swaps import Swaps
from auc_spark.options import Options

# In the order of their columns and tables. Each may use the figures of those before it.
ANALYZERS: tuple[type[Analyzer], ...] = (
    Counts,
    Auc,
    Intervals,
    ExpectedAuc,
    Ks,
    AveragePrecision,
    PartialAuc,
    Weights,
    Gauc,
    Calibration,
    CalibrationFit,
    BinnedCurves,
    OperatingPoints,
    AveragePrecisionInterval,
    Gains,
    CostCurve,
    Comparison,
    GaucComparison,
    Breakdown,
    SegmentPsi,
    Reliability,
    Stability,
    StabilityBands,
    ClassPairs,
    Multiclass,
    MulticlassLosses,
    Disparities,
    Swaps,
    Mistakes,
    Folds,
    Slices,
    ScoreBands,
    Periods,
)


def analyzers_for(options: Options) -> list[Analyzer]:
    return [analyzer for kind in ANALYZERS if (analyzer := kind(options)).applies]
