"""What a chart is made of, and the look that all charts share."""

from dataclasses import dataclass
from typing import Any

from auc_spark.diagnosis.run import Run
from auc_spark.report.charts.formula import Formula, column

# As in static/base.css.
INK = "#17202c"
QUIET = "#586474"
LINE = "#dde2e9"
WASH = "#f0f2f6"
COLOUR, SYMBOL = column("colour"), column("symbol")
FONT = 'Inter, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'
LAYOUT = {
    "font": {"family": FONT, "size": 12, "color": QUIET},
    "margin": {"l": 56, "r": 16, "t": 6, "b": 44},
    "paper_bgcolor": "#fff",
    "plot_bgcolor": "#fff",
    "hovermode": "closest",
    "hoverdistance": 60,
    "hoverlabel": {
        "namelength": -1,
        "bgcolor": "#fff",
        "bordercolor": QUIET,
        "font": {"color": INK},
    },
    "showlegend": False,
}
# A chart that stands alone, in a notebook or as a picture, needs its own title and legend.
ALONE: dict[str, Any] = {
    "showlegend": True,
    "margin": {"l": 64, "r": 24, "t": 84, "b": 52},
    "title": {
        "x": 0.02,
        "xanchor": "left",
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 30},
        "font": {"size": 16, "color": INK},
    },
}
ALONE_EXTRA_HEIGHT = 220


@dataclass(frozen=True)
class Layer:
    """A Plotly trace for each model. Any of its values may be a formula."""

    # The rows that it draws. With none, it draws the model's figures in the segment.
    rows: str | None
    trace: dict[str, Any]
    # A column, and the values of the rows to keep.
    only: tuple[str, list[int]] | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    layers: list[Layer]
    layout: dict[str, Any]
    # The part of the page that shows it. With none it is drawn on demand.
    section: str | None = None
    # Where the threshold that the reader chose lies in it.
    ring: tuple[Formula, Formula] | None = None
    # The height in pixels, and what each row of the first layer or each line of a legend adds.
    height: int = 330
    per_row: int = 0
    per_name_line: int = 0

    def as_plain(self) -> dict[str, Any]:
        """For the page."""
        return vars(self) | {"layers": [vars(layer) for layer in self.layers]}


def layout(x: dict[str, Any], y: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"xaxis": x, "yaxis": y, **more}


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 8},
        "gridcolor": WASH,
        "linecolor": LINE,
        "showline": True,
        "zeroline": False,
        "automargin": True,
        **more,
    }


def rate_axis(title: str, **more: Any) -> dict[str, Any]:
    whole_range = {"range": [-0.015, 1.015], "tickformat": "~%", "hoverformat": ".4~p"}
    return axis(title, **whole_range | more)


def weighted(run: Run, title: str) -> str:
    return f"{title}, weighted" if run.options.weight else title


def hover(*lines: str) -> str:
    """The name goes inside the box, where it can wrap and cannot push the figures off the chart."""
    return "<br>".join(["<b>%{fullData.name}</b>", *lines]) + "<extra></extra>"


def series(rows: str | None, x: Any, y: Any, only: Any = None, **trace: Any) -> Layer:
    """A line in the model's look, unless `trace` says otherwise."""
    line = {"color": COLOUR, "width": 2, "dash": column("dash")} | trace.pop("line", {})
    marker = {"color": COLOUR, "size": 7, "symbol": SYMBOL} | trace.pop("marker", {})
    plain = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "marker": marker}
    return Layer(rows, plain | named() | trace, only)


def named() -> dict[str, Any]:
    return {"name": column("name"), "legendgroup": column("name")}


def guide(rows: str | None, x: Any, y: Any) -> Layer:
    line = {"color": "#c3cad4", "width": 1}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line}
    return Layer(rows, trace | {"hoverinfo": "skip", "showlegend": False})


def interval(value: Formula, low: Formula, high: Formula) -> dict[str, Any]:
    bars = {"array": high - value, "arrayminus": value - low}
    return bars | {"color": COLOUR, "thickness": 1, "width": 2}
