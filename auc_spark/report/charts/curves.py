"""The charts that run through a segment's thresholds."""

from dataclasses import replace

from auc_spark.diagnosis.run import Run
from auc_spark.report.charts import rules
from auc_spark.report.charts.chart import (
    Chart,
    axis,
    guide,
    hover,
    layout,
    rate_axis,
    series,
    weighted,
)
from auc_spark.report.charts.formula import backfilled, column, pick

TP, FP, POSITIVES, NEGATIVES = map(column, ("tp", "fp", "positive_mass", "negative_mass"))
TPR = TP / POSITIVES
FPR = FP / NEGATIVES
PRECISION = TP / (TP + FP)
SHARE = (TP + FP) / (POSITIVES + NEGATIVES)
BASE_RATE = POSITIVES / (POSITIVES + NEGATIVES)
# What the page shows at a threshold.
RATES = {
    "tpr": TPR,
    "fpr": FPR,
    "precision": PRECISION,
    "share": SHARE,
    "lift": PRECISION / BASE_RATE,
}
DIAGONAL = guide(None, [0, 1], [0, 1])


def roc(run: Run) -> Chart:
    figures = ("FPR %{x}", "TPR %{y}")
    rule = column("rule")
    markers = series(
        "points",
        FPR,
        TPR,
        only=("rule", [code for code, rule in enumerate(rules.RULES) if rule.symbol]),
        mode="markers",
        marker={"size": 8, "symbol": pick([rule.symbol for rule in rules.RULES], rule)},
        text=pick(rules.NAMES, rule),
        hovertemplate=hover("Rule: %{text}", *figures),
        showlegend=False,
    )
    return Chart(
        "ROC curve",
        "Higher is better; the diagonal is chance. Markers are operating points.",
        [DIAGONAL, series("curves", FPR, TPR, hovertemplate=hover(*figures)), markers],
        layout(
            rate_axis(weighted(run, "False positive rate")),
            rate_axis(weighted(run, "True positive rate")),
        ),
        section="curves",
        ring=(FPR, TPR),
    )


def roc_log(run: Run) -> Chart:
    """A straight line between two thresholds would claim, on a log scale, a TPR that none gives."""
    chart = roc(run)
    _, line, markers = chart.layers
    steps = replace(line, trace=line.trace | {"line": line.trace["line"] | {"shape": "hv"}})
    chance = column("least_fpr") ** [step / 60 for step in range(61)]
    x = axis(weighted(run, "False positive rate"), type="log", dtick=1, tickformat="~p")
    return replace(
        chart,
        caption="Steps give the best TPR within each FPR; the grey line is chance.",
        layers=[guide(None, chance, chance), steps, markers],
        layout=chart.layout | {"xaxis": x | {"hoverformat": ".4~p"}},
        section=None,
    )


def precision_recall(run: Run) -> Chart:
    # A straight line between two points would overstate the precision. The area under the steps
    # is the average precision.
    steps = series(
        "curves",
        TPR,
        backfilled(PRECISION),
        line={"shape": "vh"},
        hovertemplate=hover("Recall %{x}", "Precision %{y}"),
    )
    return Chart(
        "Precision and recall",
        "The grey line is the base rate, which a random score reaches.",
        [guide(None, [0, 1], [BASE_RATE, BASE_RATE]), steps],
        layout(rate_axis(weighted(run, "Recall")), rate_axis(weighted(run, "Precision"))),
        section="curves",
        ring=(TPR, PRECISION),
    )


def cost(run: Run) -> Chart:
    cost_fp, cost_fn = run.options.cost_fp, run.options.cost_fn
    x = column("probability_cost")
    y = column("expected_cost")
    own = column("own_cost")
    figures = ("Probability cost %{x:.3f}", "Expected cost %{y:.3f}")
    yours = series(
        "points",
        [own],
        (1 - TPR) * own + FPR * (1 - own),
        only=("rule", [rules.NAMES.index("min_cost")]),
        mode="markers",
        marker={"size": 12, "symbol": "triangle-up", "line": {"color": "#fff", "width": 1}},
        hovertemplate=hover("At your costs", *figures),
        showlegend=False,
        cliponaxis=False,
    )
    return Chart(
        "Cost curve",
        f"Lower is better. ▲ marks your costs: a miss {cost_fn:g}, a false alarm {cost_fp:g}.",
        # Flagging nothing and flagging everything, as far up as the curves go.
        [
            guide("costs", y, y),
            guide("costs", 1 - y, y),
            series("costs", x, y, hovertemplate=hover(*figures)),
            yours,
        ],
        layout(
            axis("Probability cost", range=[-0.015, 1.015]),
            axis(weighted(run, "Normalised expected cost"), rangemode="tozero"),
        ),
        section="curves",
        ring=(x, (1 - TPR) * x + FPR * (1 - x)),
    )


def gains(run: Run) -> Chart:
    flagged, caught = ("weight", "positive weight") if run.options.weight else ("rows", "positives")
    return Chart(
        "Cumulative gains",
        "The positives caught by flagging the best-scored rows first.",
        [
            DIAGONAL,
            series("curves", SHARE, TPR, hovertemplate=hover("Flagged %{x}", "Caught %{y}")),
        ],
        layout(rate_axis(f"Share of {flagged} flagged"), rate_axis(f"Share of {caught} caught")),
        section="curves",
        ring=(SHARE, TPR),
    )
