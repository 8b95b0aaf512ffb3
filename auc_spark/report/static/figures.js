// The chosen segment's figures, model by model, in tables and in words.

const figuresOf = (table, segment) => models.map((model) => ({ model, ...rowAt(table, slotOf(segment, model)) }));
const gini = (auc) => metric(2 * auc - 1);

function drawSegmentMetrics(segment) {
  const has = (name) => name in tables.metrics;
  const rows = settings.weighted ? " rows" : "s";
  fillTable(byId("detail-metrics"), figuresOf(tables.metrics, segment), [
    ["Model", (row) => modelSwitch(row.model)],
    [weighted("AUC"), (row) => row.undefined_reason ?? withInterval(element("b", metric(row.auc)), row.auc_low, row.auc_high, metric)],
    has("expected_auc") && [weighted("Expected AUC"), (row) => metric(row.expected_auc)],
    [weighted("Gini"), (row) => withInterval(gini(row.auc), row.auc_low, row.auc_high, gini)],
    has("gauc") && [weighted("GAUC"), (row) => withInterval(metric(row.gauc), row.gauc_low, row.gauc_high, metric)],
    has("gauc") && ["Units", (row) => whole(row.units)],
    [weighted("Avg. precision"), (row) => metric(row.average_precision)],
    [weighted("KS"), (row) => metric(row.ks)],
    [weighted(`Partial AUC to ${chosenRate(settings.maxFpr)}`), (row) => metric(row.partial_auc)],
    settings.weighted && ["Positive weight", (row) => mass(row.positive_mass)],
    settings.weighted && ["Negative weight", (row) => mass(row.negative_mass)],
    [`Positive${rows}`, (row) => whole(row.positives)],
    [`Negative${rows}`, (row) => whole(row.negatives)],
    ["Missing", (row) => whole(row.missing_label + row.missing_score)],
  ]);
}

function drawCalibrationTable(segment) {
  const rows = figuresOf(tables.metrics, segment).filter((row) => isKnown(row.mean_score));
  byId("detail-calibration").hidden = !rows.length;
  fillTable(byId("calibration-table"), rows, [
    ["Model", (row) => modelName(row.model)],
    ["Mean score", (row) => rate(row.mean_score)],
    ["Positive rate", (row) => rate(row.positive_mass / (row.positive_mass + row.negative_mass))],
    ["Ratio", (row) => withInterval(element("b", times(row.calibration_ratio)), row.calibration_ratio_low, row.calibration_ratio_high, times)],
    ["Brier", (row) => loss(row.brier)],
    ["Log loss", (row) => loss(row.log_loss)],
    ["Normalised entropy", (row) => metric(row.normalized_entropy)],
  ]);
}

function drawClassesTable(segment) {
  fillTable(byId("classes-table"), classModels.map((model) => ({ model, ...meansOf(segment, model) })), [
    ["Model", (row) => nameOf(settings.classModels[row.model])],
    ["Macro AUC", (row) => element("b", metric(row.macro_auc))],
    ["Weighted by class", (row) => metric(row.weighted_auc)],
    ["Hand and Till", (row) => metric(row.hand_till_auc)],
    ["Classes used", (row) => whole(row.classes_used)],
  ]);
}

function drawStabilityTable(segment) {
  const tone = ({ moved }) => (moved < 0 ? "b.problem" : moved > 0 ? "b.good" : "span");
  fillTable(byId("stability-table"), figuresOf(tables.stability, segment), [
    ["Model", (row) => modelName(row.model)],
    ["Reference AUC", (row) => metric(row.reference_auc)],
    ["AUC now", (row) => metric(metricsOf(segment, row.model).auc)],
    ["Change", (row) => element(tone(row), effect(row.change))],
    ["Interval", (row) => span(row.low, row.high, effect)],
    ["Adjusted", (row) => pValue(row.p_adjusted)],
    ["From the mix", (row) => effect(row.mix_effect)],
    ["From the ranking", (row) => effect(row.ranking_effect)],
    ["PSI", (row) => metric(row.psi)],
  ]);
}

function comparisonSentence(segment, model, name) {
  const { difference, difference_low, difference_high, p_adjusted, change, dominance, ahead } = comparisonOf(segment, model, name);
  const baseline = baselineOf(model);
  const label = name.toUpperCase();
  if (!isKnown(difference)) return ` cannot be compared with ${baseline} by ${label} here.`;
  const gap = `${signed(difference)} in ${label}`;
  const { rows, auc, baseline_auc } = rowAt(tables.shared, slotOf(segment, model));
  const shared =
    name === "auc" && isKnown(auc)
      ? ` On the ${counted(rows, "row")} that both scored, it has ${metric(auc)} against ${metric(baseline_auc)}.`
      : "";
  if (!isKnown(p_adjusted)) return ` differs from ${baseline} by ${gap}, which cannot be tested on these rows.${shared}`;
  const verdict = change > 0 ? "better than" : change < 0 ? "worse than" : "not clearly different from";
  const interval = isKnown(difference_low) ? `${span(difference_low, difference_high, signed)}, ` : "";
  const leads = (ahead ?? []).map(([from, to]) => (from === to ? chosenRate(to) : span(from, to, chosenRate))).join(" and ");
  const shape = {
    model: " Its curve is nowhere clearly behind.",
    baseline: " Its curve is nowhere clearly ahead.",
    crossing: ` The curves cross: it is ahead at FPR ${leads}, and level or behind elsewhere.`,
  };
  const test = `${interval}${segment === OVERALL ? "" : "adjusted "}${pValue(p_adjusted)}`;
  return ` is ${verdict} ${baseline}: ${gap} (${test}).${shared}${shape[dominance] ?? ""}`;
}

function drawSegmentFigures(segment) {
  drawSegmentMetrics(segment);
  if (settings.charts.calibration) drawCalibrationTable(segment);
  if (tables.multiclass) drawClassesTable(segment);
  if (tables.stability) drawStabilityTable(segment);
  const metrics = [...new Set([primary, "auc", "gauc"])].filter((name) => tables[`${name}_comparisons`]);
  const compared = (model) =>
    metrics.map((name) => element("li", modelName(model), nameOf(comparisonSentence(segment, model, name))));
  const failed = ({ gate, model, cause }) =>
    element("li", element("b.problem.name", `Failed "${settings.gates[gate]}". `), nameOf(`${model}: ${cause}.`));
  byId("detail-comparisons").replaceChildren(
    ...failuresOf(segment).map(failed),
    ...(tables.segments.absent[segment] ? [] : challengers.flatMap(compared)),
  );
}
