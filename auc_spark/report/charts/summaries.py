"""The charts of the primary metric: by segment, over a cross, and by pair of classes."""

from auc_spark.diagnosis.run import Run
from auc_spark.report.charts.chart import (
    INK,
    Chart,
    Layer,
    axis,
    hover,
    interval,
    layout,
    series,
    weighted,
)
from auc_spark.report.charts.formula import column, pick
from auc_spark.report.charts.looks import as_plotly_text
from auc_spark.report.charts.scales import LEVEL
from auc_spark.report.heat import crosses

VALUE, LOW, HIGH = column("value"), column("low"), column("high")
HEAT_ROW_HEIGHT = 24
_MOST_CLASSES_WITH_FIGURES = 16


def segments(run: Run) -> Chart:
    label = run.primary.label
    dots = series(
        "segments",
        VALUE,
        column("place") + column("offset"),
        mode="markers",
        text=column("label"),
        error_x=interval(VALUE, LOW, HIGH),
        hovertemplate=hover("%{text}", f"{label} %{{x:.{run.digits}f}}"),
    )
    names = axis("", autorange="reversed", tickvals=column("place"), ticktext=column("label"))
    return Chart(
        weighted(run, f"{label} by segment"),
        f"With its {100 * run.options.confidence:g}% interval.",
        [dots],
        layout(axis(weighted(run, label)), names),
        height=60,
        per_row=14 + 6 * len(run.models),
    )


def heat(run: Run) -> Chart | None:
    if not crosses(run):
        return None
    cells = {
        "type": "heatmap",
        "x": column("across"),
        "y": column("down"),
        "z": column("tone"),
        "text": column("label"),
        "texttemplate": "%{text}",
        "hovertemplate": "%{y}, %{x}: %{text}<extra></extra>",
        "colorscale": [[place / 2, f"rgb{rgb}"] for place, rgb in enumerate(LEVEL.colours)],
        "textfont": {"color": INK},
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    names = axis("", type="category", showgrid=False, showline=False, dtick=1, ticks="")
    return Chart(
        "Heat map",
        f"{LEVEL.caption} In brackets: cannot tell.",
        [Layer("cells", cells)],
        layout(names, names | {"autorange": "reversed"}),
        height=40,
    )


def class_pairs(run: Run) -> Chart | None:
    if "class_pairs" not in run.tables:
        return None
    names = [as_plotly_text(name) for name in run.options.classes]
    red, grey, _ = (f"rgb{rgb}" for rgb in LEVEL.colours)
    auc = f"%{{text:.{run.digits}f}}"
    cells = {
        "type": "heatmap",
        "x": pick(names, column("other_class")),
        "y": pick(names, column("class")),
        "z": column("tone"),
        "text": column("auc"),
        "texttemplate": auc if len(names) <= _MOST_CLASSES_WITH_FIGURES else "",
        "hovertemplate": f"%{{y}} against %{{x}}: {auc}<extra></extra>",
        "textfont": {"color": INK},
        "hoverongaps": False,
        "colorscale": [[0, red], [1, grey]],
        "zmin": 0.5,
        "zmax": 1,
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "xgap": 1,
        "ygap": 1,
    }
    look = {"type": "category", "categoryarray": names, "showgrid": False, "ticks": ""}
    return Chart(
        weighted(run, "Pairs of classes"),
        "The AUC on two classes' rows. Redder is more confused; small samples are white.",
        [Layer("pairs", cells)],
        layout(axis("Against", **look), axis("Class, by its score", autorange="reversed", **look)),
        section="classes",
        height=min(900, 120 + 40 * len(names)),
    )
