"""The charts that cut a segment's scores into bands."""

from typing import Any

from auc_spark.diagnosis.run import Run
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
from auc_spark.report.charts.formula import Formula, above_zero, column, pick
from auc_spark.report.charts.looks import as_plotly_text

BAND = column("band")
BAND_AXIS = axis("The reference's score bands, least positive first", dtick=1, showgrid=False)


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
        return Layer("bands", bar | named() | _tip(run, when) | {"textposition": "none"} | trace)

    outline = {"color": "rgba(0,0,0,0)", "line": {"color": INK, "width": 1}}
    return Chart(
        "Scores against the reference",
        "Bars are this run, outlines the reference. The PSI sums their differences.",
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
        return series("bands", BAND, column(rate), **_tip(run, when), **trace)

    faint = {"mode": "lines+markers", "opacity": 0.4, "line": {"width": 1.5}, "showlegend": False}
    return Chart(
        "Positive rate in each band",
        "Pale lines are the reference. Where they part, a score means something else now.",
        [
            line("reference_positive_rate", "Reference", **faint),
            line("positive_rate", "This run", mode="lines+markers"),
        ],
        layout(BAND_AXIS, _share_axis(run, "Positive rate")),
        section="stability",
    )


def _tip(run: Run, when: str) -> dict[str, Any]:
    ends = column("score_to"), column("score_from")
    span = "Scores %{text:.4~g} to %{customdata:.4~g}"
    if ratings := [as_plotly_text(rating) for rating in run.options.ratings]:
        ends = pick(ratings, column("first_rating")), pick(ratings, column("last_rating"))
        span = "Ratings %{text} to %{customdata}"
    return {"text": ends[0], "customdata": ends[1], "hovertemplate": hover(span, f"{when} %{{y}}")}


def _share_axis(run: Run, title: str) -> dict[str, Any]:
    return axis(weighted(run, title), tickformat="~p", hoverformat=".3~p", rangemode="tozero")
