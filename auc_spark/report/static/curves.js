// The four charts of a segment, with the models overlaid.

const RULE_LOOKS = {
  youden: { symbol: "diamond", glyph: "◆", label: () => "Best TPR − FPR (Youden)" },
  max_f1: { symbol: "square", glyph: "■", label: () => "Best F1" },
  min_cost: { symbol: "triangle-up", glyph: "▲", label: () => "Least cost" },
  fpr: { symbol: "circle", glyph: "●", label: (at) => `FPR at most ${chosenRate(at)}` },
  overall_fpr: { glyph: "", label: (at) => `Overall threshold for FPR ${chosenRate(at)}` },
  tpr: { symbol: "circle-open", glyph: "○", label: (at) => `TPR at least ${chosenRate(at)}` },
  threshold: { symbol: "star", glyph: "★", label: () => "Your threshold" },
};
const looksOf = (point) => RULE_LOOKS[settings.rules[point.rule]];
const ruleLabel = (point) => looksOf(point).label(point.target);

/** A model's curve in a segment. Its operating points are true points too, so they join it. */
function curveOf(segment, model) {
  const totals = totalsOf(segment, model);
  const read = (table) => rowsOf(table, segment, model).map((row) => withRates(row, totals));
  const [drawn, marked] = [read(tables.curves), read(tables.points)];
  const byCounts = new Map([...marked, ...drawn].map((point) => [`${point.tp} ${point.fp}`, point]));
  const points = drawn.length ? [...byCounts.values()].sort((a, b) => a.share - b.share) : [];
  const baseRate = totals.positives / (totals.positives + totals.negatives);
  return { model, points, marked, baseRate, costs: rowsOf(tables.costs, segment, model) };
}

const pluck = (rows, name) => rows.map((row) => row[name]);
const costAt = (point, x) => (1 - point.tpr) * x + point.fpr * (1 - x);
const bestBy = (items, loss) => items.reduce((a, b) => (loss(b) < loss(a) ? b : a));

/** `customdata` carries the model and the point to the readout. */
function pointTrace({ model }, points, x, y, more = {}) {
  const customdata = points.map((point) => ({ model, point }));
  return modelTrace(model, pluck(points, x), pluck(points, y), { customdata, ...more });
}

function drawRoc(curves) {
  const isLog = byId("log-fpr").checked;
  const least = Math.min(0.1, ...curves.map((c) => c.points.find((point) => point.fpr > 0).fpr));
  const from = Math.floor(Math.log10(least));
  const chance = isLog ? Array.from({ length: 61 }, (_, i) => 10 ** (from * (1 - i / 60))) : [0, 1];
  const hover = "FPR %{x}<br>TPR %{y}";
  const markers = curves.map((curve) => {
    const points = curve.marked.filter((point) => looksOf(point).symbol);
    return pointTrace(curve, points, "fpr", "tpr", {
      mode: "markers",
      text: points.map(ruleLabel),
      hovertemplate: `%{text}<br>${hover}`,
      marker: { color: colourOf(curve.model), size: 8, symbol: points.map((p) => looksOf(p).symbol) },
    });
  });
  const lines = curves.map((c) => pointTrace(c, c.points, "fpr", "tpr", { hovertemplate: hover }));
  const scale = isLog ? { type: "log", range: [from, 0.03], dtick: 1, tickformat: "~p" } : { type: "linear" };
  const axes = [rateAxis("False positive rate", scale), rateAxis("True positive rate")];
  plotCurves("roc", [guideTrace(chance, chance), ...lines, ...markers], ...axes);
}

/** Counts, not precision, run straight between two points (Davis and Goadrich, 2006). */
function precisionLine({ model, points }) {
  const line = points.slice(1).flatMap((to, index) => {
    const from = points[index];
    const steps = Math.max(1, Math.ceil(200 * (to.tpr - from.tpr)));
    return Array.from({ length: steps }, (_, step) => {
      const at = (name) => from[name] + ((to[name] - from[name]) * (step + 1)) / steps;
      return { recall: at("tpr"), precision: at("tp") / (at("tp") + at("fp")) };
    });
  });
  line.unshift({ ...line[0], recall: 0 });
  return modelTrace(model, pluck(line, "recall"), pluck(line, "precision"), { hoverinfo: "skip" });
}

function drawPrecisionRecall(curves) {
  // Only true points answer to the pointer, so they are a trace of their own, not drawn.
  const look = { line: { width: 0 }, hovertemplate: "Recall %{x}<br>Precision %{y}" };
  const points = curves.map((c) => pointTrace(c, c.points.slice(1), "tpr", "precision", look));
  const lines = [...points, ...curves.map(precisionLine)];
  const guides = curves.map(({ baseRate }) => guideTrace([0, 1], [baseRate, baseRate]));
  plotCurves("pr", [...guides, ...lines], rateAxis("Recall (true positive rate)"), rateAxis("Precision"));
}

function drawCost(curves) {
  const lines = curves.map(({ model, points, costs }) => {
    const xs = pluck(costs, "probability_cost");
    return modelTrace(model, xs, pluck(costs, "expected_cost"), {
      customdata: xs.map((x) => ({ model, x, among: points })),
      hovertemplate: "Probability cost %{x:.3f}<br>Expected cost %{y:.3f}",
    });
  });
  const highest = Math.max(0.01, ...lines.map((line) => Math.max(...line.y)));
  plotCurves(
    "cost",
    [guideTrace([0, 0.5, 1], [0, 0.5, 0]), ...lines],
    axisOf("Probability cost", { range: [-0.015, 1.015] }),
    axisOf("Normalised expected cost", { range: [0, 1.15 * highest] }),
  );
}

function drawGains(curves) {
  const hovertemplate = "Flagged %{x}<br>Caught %{y}";
  const lines = curves.map((c) => pointTrace(c, c.points, "share", "tpr", { hovertemplate }));
  const axes = [rateAxis("Share of rows flagged"), rateAxis("Share of positives caught")];
  plotCurves("gains", [guideTrace([0, 1], [0, 1]), ...lines], ...axes);
}

function plotCurves(id, ...chart) {
  if (!plot(id, ...chart)) return;
  const follow = ({ points: [{ customdata }] }) => {
    const { model, point, x, among } = customdata;
    showThreshold(model, point ?? bestBy(among, (candidate) => costAt(candidate, x)), x);
  };
  byId(id).on("plotly_hover", follow);
  byId(id).on("plotly_click", follow);
  byId(id).on("plotly_afterplot", markThreshold);
}

function drawCurves(curves) {
  for (const draw of [drawRoc, drawPrecisionRecall, drawCost, drawGains]) draw(curves);
}
