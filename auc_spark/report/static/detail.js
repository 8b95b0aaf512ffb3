// Everything about the chosen segment.

const baselineFirst = new Set([...models.filter((model) => !challengers.includes(model)), ...models]);
const detail = { segment: OVERALL, hidden: new Set([...baselineFirst].slice(COLOURS)) };

function modelSwitch(model) {
  const box = element("input", { type: "checkbox" });
  box.checked = !detail.hidden.has(model);
  box.addEventListener("input", () => {
    detail.hidden[box.checked ? "delete" : "add"](model);
    drawSegmentCharts();
  });
  return element("label", { title: "Show in the charts" }, box, modelName(model));
}

function drawSegmentMetrics(segment) {
  const rows = models.map((model) => ({ model, ...metricsOf(segment, model) }));
  const byUnit = [
    ["GAUC", (row) => metric(row.gauc)],
    ["Units", (row) => whole(row.units)],
  ];
  fillTable(byId("detail-metrics"), rows, [
    ["Model", (row) => modelSwitch(row.model)],
    ["AUC", (row) => element("b", metric(row.auc))],
    ["Interval", (row) => row.undefined_reason ?? span(row.auc_low, row.auc_high, metric)],
    ["Avg. precision", (row) => metric(row.average_precision)],
    ["KS", (row) => metric(row.ks)],
    [`Partial AUC to ${chosenRate(settings.maxFpr)}`, (row) => metric(row.partial_auc)],
    ...(tables.metrics.gauc ? byUnit : []),
    ["Positives", (row) => whole(row.positives)],
    ["Negatives", (row) => whole(row.negatives)],
    ["Missing", (row) => whole(row.missing_label + row.missing_score)],
  ]);
}

function comparisonSentence(segment, model) {
  const { difference, low, high, p_adjusted, change, dominance, ahead } = comparisonOf(segment, model);
  const { baseline } = settings;
  if (Number.isNaN(difference)) return [modelName(model), nameOf(` cannot be compared with ${baseline} here.`)];
  const gap = `${signed(difference)} in AUC`;
  if (Number.isNaN(p_adjusted)) {
    return [modelName(model), nameOf(` differs from ${baseline} by ${gap}, which cannot be tested on these rows.`)];
  }
  const verdict = change > 0 ? "better than" : change < 0 ? "worse than" : "not clearly different from";
  const interval = Number.isNaN(low) ? "" : `${span(low, high, signed)}, `;
  const leads = (ahead ?? []).map(([from, to]) => (from === to ? chosenRate(to) : span(from, to, chosenRate))).join(" and ");
  const shape = {
    model: " Its curve is nowhere clearly behind.",
    baseline: " Its curve is nowhere clearly ahead.",
    crossing: ` The curves cross: it is ahead at FPR ${leads}, and level or behind elsewhere.`,
  };
  const text = ` is ${verdict} ${baseline}: ${gap} (${interval}${segment === OVERALL ? "" : "adjusted "}${pValue(p_adjusted)}).`;
  return [modelName(model), nameOf(text + (shape[dominance] ?? ""))];
}

function notify(...sentences) {
  byId("detail-notice").textContent = sentences.filter(Boolean).join(" ");
  byId("detail-notice").hidden = !byId("detail-notice").textContent;
}

function drawSegmentCharts() {
  const { segment } = detail;
  const shown = models.filter((model) => !detail.hidden.has(model));
  const curves = shown.map((model) => curveOf(segment, model)).filter((curve) => curve.points.length);
  const defined = models.map((model) => metricsOf(segment, model)).filter((row) => !Number.isNaN(row.auc));
  for (const legend of document.querySelectorAll(".legend")) legend.replaceChildren(...shown.map(modelName));
  byId("detail-charts").hidden = !curves.length;
  if (curves.length) showCurves(segment, curves);
  showTrend(segment, shown);
  const charted = segment < settings.charted;
  notify(
    !defined.length && "There is no curve, because a curve needs both classes.",
    defined.length && !charted && "The curves of this segment are not in this file. They are in the result's curves table.",
    defined.some((row) => row.small_sample) && "A small sample: the curve is jagged, and the interval too narrow to trust.",
    curves.length && segment >= settings.full &&
      "To keep this file small, these curves may be drawn through fewer points than the result's curves table has. Every point shown is exact.",
    settings.dates.length && !hasTrend(segment) && "This file has no earlier date of this segment; auc_spark.history reads all that were saved.",
  );
}

function showSegment(segment) {
  detail.segment = segment;
  byId("detail-name").textContent = segmentNames[segment];
  byId("detail-name").href = linkTo(segment);
  byId("detail-tags").replaceChildren(...tagsOf(segment));
  drawSegmentMetrics(segment);
  byId("detail-comparisons").replaceChildren(
    ...challengers.map((model) => element("li", comparisonSentence(segment, model))),
  );
  drawSegmentCharts();
}
