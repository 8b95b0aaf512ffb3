"""What the page's script must know beside its tables: the models, the charts and the words."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from auc_spark.diagnosis import Diagnosis, wording
from auc_spark.report.charts import chart, charts_of, curves, rules, summaries
from auc_spark.report.charts.looks import looks_of
from auc_spark.report.gates import Gates
from auc_spark.report.heat import HeatMap
from auc_spark.report.selection import Selection
from auc_spark.report.tags import Tags
from auc_spark.report.tones import heat_figures


def settings_of(
    diagnosis: Diagnosis, gates: Gates, tags: Tags, selection: Selection, maps: Sequence[HeatMap]
) -> dict[str, Any]:
    run = diagnosis.run
    options = run.options
    return {
        "models": run.models,
        "looks": looks_of(run.models),
        "baselines": run.baselines,
        "lowerIsPositive": [series.lower_is_positive for series in run.series],
        # A share of positives means little when each class is positive in turn.
        "targets": [] if options.is_multiclass else list(run.targets.items()),
        "classModels": run.info.models if options.is_multiclass else [],
        "primary": run.primary.name,
        "weighted": bool(options.weight),
        "level": f"{100 * options.confidence:g}%",
        "ratings": options.ratings,
        "maxFpr": options.max_fpr,
        "digits": run.digits,
        "gates": [{key: gate[key] for key in ("name", "limit")} for gate in gates.verdicts],
        "flags": [{"name": flag.name, "tone": flag.severity} for flag in tags.raised],
        "checks": [[check.name, check.question] for check in diagnosis.answers.applicable],
        "dominance": wording.CURVES,
        "rules": [rule._asdict() for rule in rules.RULES],
        "rates": curves.RATES,
        "charts": {kind: found.as_plain() for kind, found in charts_of(run).items()},
        "layout": chart.LAYOUT,
        "alone": chart.ALONE | {"extraHeight": chart.ALONE_EXTRA_HEIGHT},
        "heatMaps": [_as_listed(heat, selection.places) for heat in maps],
        "heatFigures": heat_figures(run),
        "heatRowHeight": summaries.HEAT_ROW_HEIGHT,
        "flagged": len(tags.flagged),
        "charted": selection.charted,
        "full": selection.full,
    }


def _as_listed(heat: HeatMap, places: np.ndarray) -> dict[str, Any]:
    segments = np.where(heat.segments < 0, -1, places[heat.segments])
    remark = heat.remark
    if np.any((segments < 0) & (heat.segments >= 0)):
        remark += " A blank cell has no rows, or is not in this file."
    return asdict(heat) | {"segments": segments.tolist(), "remark": remark}
