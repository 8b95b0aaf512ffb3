// The chosen segment's figures, model by model, in tables and in words.

const figuresOf = (table, segment) => models.map((model) => ({ model, ...rowAt(table, slotOf(segment, model)) }));
const has = (name) => name in tables.metrics;
const slope = known((value) => fixed(value, 2));
const gini = (auc) => metric(2 * auc - 1);

function drawSegmentMetrics(segment) {
  const rows = settings.weighted ? " rows" : "s";
  fillTable(byId("detail-metrics"), figuresOf(tables.metrics, segment), [
    ["Model", (row) => modelSwitch(row.model)],
    [weighted("AUC"), (row) => row.undefined_reason ?? withInterval(element("b", metric(row.auc)), row.auc_low, row.auc_high, metric)],
    has("expected_auc") && [weighted("Expected AUC"), (row) => metric(row.expected_auc)],
    [weighted("Gini"), (row) => withInterval(gini(row.auc), row.auc_low, row.auc_high, gini)],
    has("gauc") && [weighted("GAUC"), (row) => withInterval(metric(row.gauc), row.gauc_low, row.gauc_high, metric)],
    has("gauc") && ["Units", (row) => whole(row.units)],
    [weighted("Avg. precision"), (row) => withInterval(metric(row.average_precision), row.average_precision_low, row.average_precision_high, metric)],
    [weighted("KS"), (row) => metric(row.ks)],
    [weighted(`Partial AUC to ${chosenRate(settings.maxFpr)}`), (row) => metric(row.partial_auc)],
    settings.weighted && ["Positive weight", (row) => mass(row.positive_mass)],
    settings.weighted && ["Negative weight", (row) => mass(row.negative_mass)],
    [`Positive${rows}`, (row) => whole(row.positives)],
    [`Negative${rows}`, (row) => whole(row.negatives)],
    ["Missing", (row) => whole(row.missing_label + row.missing_score)],
    has("immature") && ["Immature", (row) => whole(row.immature)],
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
    has("calibration_p_value") && [BACK_TEST, (row) => pValue(row.calibration_p_value)],
    has("calibration_slope") && ["Slope", (row) => withInterval(slope(row.calibration_slope), row.calibration_slope_low, row.calibration_slope_high, slope)],
    has("calibration_intercept") && ["Intercept", (row) => slope(row.calibration_intercept)],
    has("ece") && ["ECE", (row) => loss(row.ece)],
    ["Brier", (row) => loss(row.brier)],
    ["Log loss", (row) => loss(row.log_loss)],
    ["Normalised entropy", (row) => metric(row.normalized_entropy)],
  ]);
  const bands = rows.flatMap(({ model }) => rowsOf(tables.calibration, segment, model).map((band) => ({ ...band, model })));
  fillTable(byId("back-test-table"), bands, [
    ["Model", (band) => modelName(band.model)],
    [settings.weighted ? "Weight" : "Rows", (band) => mass(band.rows)],
    ["Mean score", (band) => rate(band.predicted)],
    ["Positive rate", (band) => withInterval(rate(band.observed), band.low, band.high, rate)],
    [BACK_TEST, (band) => pValue(band.p_value)],
  ]);
}

function drawClassesTable(segment) {
  fillTable(byId("classes-table"), classModels.map((model) => ({ model, ...meansOf(segment, model) })), [
    ["Model", (row) => nameOf(settings.classModels[row.model])],
    ["Macro AUC", (row) => element("b", metric(row.macro_auc))],
    ["Weighted by positives", (row) => metric(row.weighted_auc)],
    settings.charts.class_pairs && ["Hand and Till", (row) => metric(row.hand_till_auc)],
    tables.multiclass.log_loss.some(isKnown) && ["Log loss", (row) => loss(row.log_loss)],
    tables.multiclass.brier.some(isKnown) && ["Brier", (row) => loss(row.brier)],
    [settings.charts.class_pairs ? "Classes used" : "Labels used", (row) => whole(row.classes_used)],
  ]);
}

function drawFoldsTable(segment) {
  const rows = figuresOf(tables.folds, segment).filter((row) => isKnown(row.mean_auc));
  const versus = (show) => (row) => (challengers.includes(row.model) ? show(comparisonOf(segment, row.model, "auc")) : "");
  byId("detail-folds").hidden = !rows.length;
  fillTable(byId("folds-table"), rows, [
    ["Model", (row) => modelName(row.model)],
    ["Folds", (row) => whole(row.folds_used)],
    ["Mean AUC", (row) => withInterval(element("b", metric(row.mean_auc)), row.low, row.high, metric)],
    ["Standard deviation", (row) => metric(row.sd)],
    challengers.length && ["Against the baseline", versus((test) => withInterval(signed(test.difference), test.difference_low, test.difference_high, signed))],
    challengers.length && ["Paired by fold, adjusted", versus((test) => pValue(test.p_adjusted))],
  ]);
}

function drawStabilityTable(segment) {
  const tone = ({ moved }) => (moved < 0 ? "b.problem" : moved > 0 ? "b.good" : "span");
  const rows = figuresOf(tables.stability, segment);
  byId("labelled-only").hidden = !rows.some((row) => row.labelled_only === 1);
  fillTable(byId("stability-table"), rows, [
    ["Model", (row) => modelName(row.model)],
    ["Reference AUC", (row) => metric(row.reference_auc)],
    ["AUC now", (row) => metric(metricsOf(segment, row.model).auc)],
    ["Change", (row) => element(tone(row), effect(row.change))],
    ["Interval", (row) => span(row.low, row.high, effect)],
    ["Adjusted", (row) => pValue(row.p_adjusted)],
    ["From the mix", (row) => effect(row.mix_effect)],
    ["From the ranking", (row) => withInterval(effect(row.ranking_effect), row.ranking_effect_low, row.ranking_effect_high, effect)],
    segment !== OVERALL && ["Share of rows", shareCell],
    ["PSI", (row) => metric(row.psi)],
  ]);
}

function comparisonSentence(segment, model, name) {
  const { difference, difference_low, difference_high, p_adjusted, change, dominance, ahead } = comparisonOf(segment, model, name);
  const baseline = baselineOf(model);
  const label = name.toUpperCase();
  if (!isKnown(difference)) return ` cannot be compared with ${baseline} by ${label} here.`;
  const gap = `${signed(difference)} in ${label}${tables.folds && name === "auc" ? " across folds" : ""}`;
  const { rows, auc, baseline_auc } = rowAt(tables.shared, slotOf(segment, model));
  const shared =
    name === "auc" && isKnown(auc)
      ? ` On the ${counted(rows, "row")} that both scored, it has ${metric(auc)} against ${metric(baseline_auc)}.`
      : "";
  if (!isKnown(p_adjusted)) return ` differs from ${baseline} by ${gap}, which cannot be tested on these rows.${shared}`;
  const verdict = change > 0 ? "better than" : change < 0 ? "worse than" : "not shown to be clearly better or worse than";
  const interval = isKnown(difference_low) ? `${span(difference_low, difference_high, signed)}, ` : "";
  const leads = (ahead ?? []).map(([from, to]) => (from === to ? chosenRate(to) : span(from, to, chosenRate))).join(" and ");
  const shape = settings.dominance[dominance]?.replace(/{(\w+)}/g, (_, key) => ({ model: settings.models[model], baseline, ranges: leads })[key]);
  const test = `${interval}${segment === OVERALL ? "" : "adjusted "}${pValue(p_adjusted)}`;
  return ` is ${verdict} ${baseline}: ${gap} (${test}).${shared}${shape ? ` ${shape}` : ""}`;
}

function drawSegmentFigures(segment) {
  drawSegmentMetrics(segment);
  drawChecks(segment);
  if (settings.charts.calibration) drawCalibrationTable(segment);
  if (tables.multiclass) drawClassesTable(segment);
  if (tables.folds) drawFoldsTable(segment);
  if (byId("detail-swaps")) drawSwaps(segment);
  if (tables.stability) drawStabilityTable(segment);
  const metrics = [...new Set([primary, "auc", "gauc"])].filter((name) => tables[`${name}_comparisons`]);
  const compared = (model) =>
    metrics.map((name) => element("li", modelName(model), nameOf(comparisonSentence(segment, model, name))));
  const failed = ({ gate, model, cause }) =>
    element("li", element("b.problem.name", `Failed "${settings.gates[gate].name}". `), nameOf(`${model}: ${cause}.`));
  byId("detail-comparisons").replaceChildren(
    ...failuresOf(segment).map(failed),
    ...(tables.segments.absent[segment] ? [] : challengers.flatMap(compared)),
  );
}
