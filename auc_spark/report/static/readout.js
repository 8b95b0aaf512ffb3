// The chosen model and threshold: its confusion matrix, and that model's tables.

const readout = { segment: OVERALL, curves: [], curve: null, point: null, probabilityCost: NaN };

function drawMatrix({ tp, fn, fp, tn }) {
  const cell = (kind, count, tone) =>
    element(`div.${tone}`, element("b", { id: `matrix-${kind}` }, mass(count)), element("small", kind.toUpperCase()));
  const rows = [
    ["Positive", cell("tp", tp, "right"), cell("fn", fn, "wrong")],
    ["Negative", cell("fp", fp, "wrong"), cell("tn", tn, "right")],
  ];
  const headings = [settings.weighted ? "Weight" : "Rows", "Flagged", "Not flagged"];
  fillTable(byId("matrix"), rows, headings.map((heading, index) => [heading, (row) => row[index]]));
}

function drawModelTables({ model, marked }) {
  for (const name of document.querySelectorAll(".chosen-model")) name.replaceChildren(modelName(model));
  // In the overall segment, the overall threshold is the row above it once more.
  const repeats = (point) => readout.segment === OVERALL && settings.rules[point.rule] === "overall_fpr";
  fillTable(byId("operating-points"), marked.filter((point) => !repeats(point)), [
    ["Rule", (p) => [element(`span.glyph.${colourClass(model)}`, looksOf(p).glyph), ruleLabel(p)]],
    [`Flag score ${flagsWhen(model)}`, (p) => (Number.isNaN(p.threshold) ? "nothing" : score(p.threshold))],
    ["TPR", (p) => percent(p.tpr)],
    ["FPR", (p) => percent(p.fpr)],
    ["Precision", (p) => percent(p.precision)],
    ["Lift", (p) => times(p.lift)],
    ...["tp", "fp", "fn", "tn"].map((kind) => [kind.toUpperCase(), (p) => mass(p[kind])]),
  ]);

  const { positives, negatives } = totalsOf(readout.segment, model);
  let [flagged, caught] = [0, 0];
  const bands = rowsOf(tables.gains, readout.segment, model).map((band) => ({
    ...band,
    share: (flagged += band.rows) / (positives + negatives),
    caught: (caught += band.positives) / positives,
  }));
  fillTable(byId("gains-table"), bands, [
    ["Up to the top", (band) => percent(band.share)],
    ["Score from", (band) => score(band.score_from)],
    ["Score to", (band) => score(band.score_to)],
    [settings.weighted ? "Weight" : "Rows", (band) => mass(band.rows)],
    ["Positives", (band) => mass(band.positives)],
    ["Positive rate", (band) => percent(band.positives / band.rows)],
    ["Lift", (band) => times(((band.positives / band.rows) * (positives + negatives)) / positives)],
    ["Caught so far", (band) => percent(band.caught)],
  ]);
}

function markThreshold() {
  const { curve, point, probabilityCost } = readout;
  if (!point) return;
  markPoint("roc", curve.model, point.fpr, point.tpr);
  markPoint("pr", curve.model, point.tpr, point.precision);
  markPoint("cost", curve.model, probabilityCost, costAt(point, probabilityCost));
  markPoint("gains", curve.model, point.share, point.tpr);
}

function showThreshold(model, point, probabilityCost = NaN) {
  const curve = readout.curves.find((candidate) => candidate.model === model);
  if (curve !== readout.curve) drawModelTables(curve);
  Object.assign(readout, { curve, point, probabilityCost });
  byId("readout").className = colourClass(model);
  byId("readout-model").value = model;
  byId("readout-rule").replaceChildren(
    ...(Number.isNaN(point.threshold)
      ? ["Flag nothing"]
      : [`Flag when score ${flagsWhen(model)}`, element("b", { id: "threshold" }, score(point.threshold))]),
  );
  const slider = byId("readout-slider");
  slider.max = curve.points.length - 1;
  slider.value = curve.points.findIndex(({ tp, fp }) => tp === point.tp && fp === point.fp);
  slider.ariaValueText = `${score(point.threshold)}: TPR ${percent(point.tpr)}, FPR ${percent(point.fpr)}`;
  drawMatrix(point);
  const rates = [
    ["True positive rate", percent(point.tpr)],
    ["False positive rate", percent(point.fpr)],
    ["Precision", percent(point.precision)],
    ["Share flagged", percent(point.share)],
    ["Lift", times(point.lift)],
  ];
  byId("readout-rates").replaceChildren(
    ...rates.map(([name, value]) => element("div", element("dt", name), element("dd", value))),
  );
  markThreshold();
}

/** Keeps the chosen model from one segment to the next, and starts at its Youden point. */
function showCurves(segment, curves) {
  const wanted = readout.curve?.model ?? challengers[0];
  Object.assign(readout, { segment, curves, point: null });
  drawCurves(curves);
  byId("readout-model").replaceChildren(...curves.map(({ model }) => new Option(settings.models[model], model)));
  const { model, points } = curves.find((curve) => curve.model === wanted) ?? curves[0];
  showThreshold(model, bestBy(points, (point) => point.fpr - point.tpr));
}

function startReadout() {
  byId("log-fpr").addEventListener("input", () => drawRoc(readout.curves));
  byId("readout-slider").addEventListener("input", ({ target }) =>
    showThreshold(readout.curve.model, readout.curve.points[target.value]),
  );
  // Another model is shown at the same false positive rate, which is the fair comparison.
  byId("readout-model").addEventListener("input", ({ target }) => {
    const { model, points } = readout.curves[target.selectedIndex];
    showThreshold(model, points.findLast((point) => point.fpr <= readout.point.fpr));
  });
}
