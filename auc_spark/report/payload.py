"""The data that the page's script reads. static/data.js unpacks it."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from auc_spark.metrics.columns import concat, take
from auc_spark.report import flags
from auc_spark.report.attention import FLAGS, Attention
from auc_spark.report.cards import MEANS
from auc_spark.report.charts import chart, charts_of, curves, rules, summaries
from auc_spark.report.charts.looks import looks_of
from auc_spark.report.fetch import Rows
from auc_spark.report.figures import figures_of
from auc_spark.report.heat import HeatMap
from auc_spark.report.run import OVERALL_ROW, Measure, Run
from auc_spark.report.selection import Selection
from auc_spark.report.tones import heat_figures, tones_of
from auc_spark.report.trend import Trend

STABILITY = "reference_auc change low high p_adjusted mix_effect ranking_effect psi"
MOST_FALLS = 10
MOST_NEAR_MISSES = 3
MOST_DISPARITIES = 20_000
Columns = Mapping[str, np.ndarray | list]


def segment_tables(run: Run, attention: Attention, selection: Selection) -> dict[str, Columns]:
    listed = selection.listed

    def numbers(grids: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: grid[listed].ravel() for name, grid in grids.items()}

    def compared(measure: Measure) -> dict[str, np.ndarray]:
        names = ("difference", "difference_low", "difference_high", "p_adjusted", "change")
        return numbers({name: getattr(measure, name) for name in names})

    shared = {
        name: np.where(run.on_other_rows, run.comparisons[name], np.nan)
        for name in ("rows", "auc", "baseline_auc")
    }
    tables: dict[str, Columns] = {
        "segments": {
            "name": [run.segments[index] for index in listed],
            "segmentation": run.metrics.of_segment("segmentation", listed),
            "values": run.metrics.of_segment("segment_values", listed),
            "rows": run.sizes[listed],
            "absent": listed >= run.present,
        },
        "metrics": {
            **numbers(figures_of(run, attention)),
            "undefined_reason": run.metrics.values("undefined_reason", listed),
        },
        "auc_comparisons": {
            **compared(run.auc),
            "dominance": run.comparisons.values("dominance", listed),
            "ahead": run.comparisons.values("ahead_fpr_ranges", listed),
        },
        "shared": numbers(shared),
        "tones": numbers(tones_of(run, attention)),
        "failures": _failures(run, listed),
    }
    if "gauc_difference" in run.comparisons or run.primary is run.gauc:
        tables["gauc_comparisons"] = compared(run.gauc)
    if run.options.is_multiclass:
        tables["multiclass"] = numbers({name: run.multiclass[name] for name in MEANS})
    if "psi" in run.stability:
        figures = {name: run.stability[name] for name in STABILITY.split()}
        tables["stability"] = numbers(figures | {"moved": np.sign(flags.moved(run))})
    return tables


def _failures(run: Run, listed: np.ndarray) -> Columns:
    places = {run.segments[segment]: place for place, segment in enumerate(listed)}
    failures = [failure for failure in run.failures if failure.segment in places]
    return {
        "segment": [places[failure.segment] for failure in failures],
        **{name: [getattr(f, name) for f in failures] for name in ("gate", "model", "cause")},
    }


def disparities(run: Run, attention: Attention, places: np.ndarray) -> Rows:
    """`places` is each segment's place in the page, or -1."""
    rows = attention.disparities
    segment, model = np.divmod(rows["slot"], len(run.models))
    rows = rows | {"slot": places[segment] * len(run.models) + model}
    shown = np.flatnonzero(places[segment] >= 0)
    return take(rows, shown[np.argsort(rows["slot"][shown], kind="stable")][:MOST_DISPARITIES])


def heat_maps(maps: Sequence[HeatMap], places: np.ndarray) -> list[dict[str, Any]]:
    listed = []
    for heat in maps:
        segments = np.where(heat.segments < 0, -1, places[heat.segments])
        is_cut = bool(np.any((segments < 0) & (heat.segments >= 0)))
        remark = heat.remark + is_cut * " A blank cell has no rows, or is not in this file."
        listed.append(asdict(heat) | {"segments": segments.tolist(), "remark": remark})
    return listed


def worst_falls(trend: Trend) -> tuple[Rows, list[int]]:
    """Each date's clearest falls, and the number of segments that clearly fell on it."""
    worst = []
    counts = []
    for date in range(len(trend.dates)):
        falls = trend.falls_on(date)
        clear = falls["proven"] > 0
        counts.append(len(set(falls["segment"][clear].tolist()) - {OVERALL_ROW}))
        # A bad day may be spread so thinly that no segment proves it: then the nearest misses.
        falls = take(falls, clear) if counts[-1] else falls
        _, first = np.unique(falls["segment"], return_index=True)
        worst.append(take(falls, np.sort(first)[: MOST_FALLS if counts[-1] else MOST_NEAR_MISSES]))
    return (concat(worst) if worst else {"segment": np.zeros(0, int)}), counts


def settings(run: Run, selection: Selection) -> dict[str, Any]:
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
        "heatFigures": heat_figures(run),
        "heatRowHeight": summaries.HEAT_ROW_HEIGHT,
        "weighted": bool(options.weight),
        "maxFpr": options.max_fpr,
        "digits": run.digits,
        "gates": [verdict["name"] for verdict in run.gates],
        "flags": [{"name": flag.name, "tone": flag.tone} for flag in FLAGS],
        "rules": [rule._asdict() for rule in rules.RULES],
        "rates": curves.RATES,
        "charts": {kind: _plain(definition) for kind, definition in charts_of(run).items()},
        "layout": chart.LAYOUT,
        "alone": chart.ALONE | {"extraHeight": chart.ALONE_EXTRA_HEIGHT},
        "charted": selection.charted,
        "full": selection.full,
    }


def _plain(definition: chart.Chart) -> dict[str, Any]:
    return vars(definition) | {"layers": [vars(layer) for layer in definition.layers]}


def packed(tables: Mapping[str, Columns]) -> dict[str, dict[str, dict[str, str]]]:
    return {
        table: {name: _pack(column) for name, column in columns.items()}
        for table, columns in tables.items()
    }


def _pack(column: np.ndarray | list) -> dict[str, str]:
    """Numbers travel as doubles, so thresholds keep every digit, and infinity too."""
    if isinstance(column, list):
        return {"json": deflated(json.dumps(column, separators=(",", ":")).encode())}
    # All first bytes, then all second bytes, and so on: like bytes compress far better.
    planes = column.astype("<f8").view(np.uint8).reshape(-1, 8).T
    return {"doubles": deflated(planes.tobytes())}


def deflated(raw: bytes) -> str:
    return base64.b64encode(zlib.compress(raw, 3)).decode()
