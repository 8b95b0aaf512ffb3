"""The charts that cut a segment's scores into bands."""

from typing import Any

from auc_spark.report.charts.chart import (
    COLOUR,
    INK,
    Chart,
    Layer,
    axis,
    guide,
    hover,
    interval,
    layout,
    named,
    series,
    weighted,
)
from auc_spark.report.charts.formula import Formula, above_zero, column
from auc_spark.report.run import Run

BAND = column("band")
BAND_AXIS = axis("The reference's score bands, least positive first", dtick=1, showgrid=False)
_SCORES = {"text": column("score_to"), "customdata": column("score_from")}
_SPAN = "Scores %{text:.4~g} to %{customdata:.4~g}"


def calibration(run: Run) -> Chart | None:
    caption = "Each point is a band of scores. Below the grey line, the scores are too high."
    return _reliability(run, "Reliability", caption, column("predicted"), column("observed"))


def calibration_log(run: Run) -> Chart | None:
    caption = "Spreads out small probabilities. A band with no positives cannot be shown."
    point = above_zero(column("predicted")), above_zero(column("observed"))
    return _reliability(run, "Reliability, on log scales", caption, *point, type="log", nticks=4)


def _reliability(
    run: Run, title: str, caption: str, predicted: Formula, observed: Formula, **scale: Any
) -> Chart | None:
    if "calibration_ratio" not in run.metrics:
        return None
    bands = series(
        "calibration",
        predicted,
        observed,
        mode="lines+markers",
        error_y=interval(observed, column("low"), column("high")),
        hovertemplate=hover("Predicted %{x}", "Observed %{y}"),
    )
    return Chart(
        title,
        caption,
        [guide("calibration", predicted, predicted), bands],
        layout(_share_axis(run, "Mean score") | scale, _share_axis(run, "Positive rate") | scale),
        section="calibration",
    )


def shares(run: Run) -> Chart | None:
    if "psi" not in run.stability:
        return None

    def bars(share: str, when: str, **trace: Any) -> Layer:
        bar = {"type": "bar", "x": BAND, "y": column(share), "offsetgroup": column("name")}
        tip = {"textposition": "none", "hovertemplate": hover(_SPAN, f"{when} %{{y}}")}
        return Layer("bands", bar | named() | _SCORES | tip | trace)

    outline = {"color": "rgba(0,0,0,0)", "line": {"color": INK, "width": 1}}
    return Chart(
        "Scores against the reference",
        "Bars are this run, outlines the reference. A difference is a change of mix.",
        [
            bars("share", "This run", marker={"color": COLOUR}),
            bars("reference_share", "Reference", marker=outline, showlegend=False),
        ],
        layout(BAND_AXIS, _share_axis(run, "Share of the rows"), barmode="group"),
        section="stability",
    )


def rates(run: Run) -> Chart | None:
    if "psi" not in run.stability:
        return None

    def line(rate: str, when: str, **trace: Any) -> Layer:
        tip = hover(_SPAN, f"{when} %{{y}}")
        return series("bands", BAND, column(rate), hovertemplate=tip, **_SCORES, **trace)

    faint = {"opacity": 0.45, "line": {"width": 1.5}, "showlegend": False}
    return Chart(
        "Positive rate in each band",
        "Pale lines are the reference. A flatter line now is a loss of ranking.",
        [
            line("reference_positive_rate", "Reference", **faint),
            line("positive_rate", "This run", mode="lines+markers"),
        ],
        layout(BAND_AXIS, _share_axis(run, "Positive rate")),
        section="stability",
    )


def _share_axis(run: Run, title: str) -> dict[str, Any]:
    return axis(weighted(run, title), tickformat="~p", hoverformat=".3~p", rangemode="tozero")
