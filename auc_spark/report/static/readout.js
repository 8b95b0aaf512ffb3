// The chosen model and threshold, with its confusion matrix.

// `chosen` is the point that the reader last picked, with its model. Any other model is shown at its
// false positive rate, which is the fair comparison. While `isHeld`, the pointer does not move it.
const readout = { curves: [], curve: null, model: challengers[0], chosen: null, isHeld: false };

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

/** All with the same decimals: as many as tell this stop of the slider from the ones beside it. */
function drawRates(point, neighbours) {
  const apart = ["tpr", "fpr"].map((name) => rateDigits(point[name], pluck(neighbours, name)));
  const digits = Math.max(...apart, rateDigits(point.precision), rateDigits(point.share));
  const told = (name) => rate(point[name], digits);
  const rates = [
    ["True positive rate", told("tpr")],
    ["False positive rate", told("fpr")],
    ["Precision", told("precision")],
    [settings.weighted ? "Share of weight flagged" : "Share flagged", told("share")],
    ["Lift", times(point.lift)],
  ];
  byId("readout-rates").replaceChildren(
    ...rates.map(([name, value]) => element("div", element("dt", name), element("dd", value))),
  );
  byId("readout-slider").setAttribute("aria-valuetext", `${settings.ratings[point.threshold] ?? point.threshold}: TPR ${told("tpr")}, FPR ${told("fpr")}`);
}

function drawReadout() {
  const curve = readout.curves.find(({ model }) => model === readout.model) ?? readout.curves[0];
  const { model, points, figures } = curve;
  if (curve !== readout.curve) {
    for (const name of document.querySelectorAll(".chosen-model")) name.replaceChildren(modelName(model));
    drawOperatingPoints(curve);
    drawGainsTable(curve);
  }
  readout.curve = curve;
  const chosen = (readout.chosen ??= { model, point: bestBy(points, ({ fpr, tpr }) => fpr - tpr) });
  const stop =
    chosen.model === model
      ? points.findIndex(({ tp, fp }) => tp === chosen.point.tp && fp === chosen.point.fp)
      : points.findLastIndex(({ fpr }) => fpr <= chosen.point.fpr);
  const point = points[stop];

  byId("readout").className = colourClass(model);
  byId("readout-model").value = model;
  byId("readout-hint").textContent = readout.isHeld ? "This point is held." : "Move along a curve; click to hold.";
  byId("release").hidden = !readout.isHeld;
  byId("readout-rule").replaceChildren(
    ...(isKnown(point.threshold)
      ? [`Flag when ${flagsWhen(model)}`, element("b", { id: "threshold" }, flaggedScores(point.threshold, model))]
      : ["Flag nothing"]),
  );
  Object.assign(byId("readout-slider"), { max: points.length - 1, value: stop });
  drawMatrix(point);
  drawRates(point, [points[stop - 1], points[stop + 1]].filter(Boolean));
  const scope = { ...figures, ...point, probability_cost: chosen.cost ?? NaN };
  for (const box of document.querySelectorAll(".chart")) {
    if (box.chart?.ring) markPoint(box, (name) => scope[name]);
  }
}

function choose(model, point, isHeld, cost = undefined) {
  Object.assign(readout, { model, chosen: { model, point, cost }, isHeld });
  drawReadout();
}

/** A corner of the cost curve stands for the threshold that is cheapest there. */
function followPointer(event, model, row) {
  if (event === "hover" && readout.isHeld) return;
  const { points } = readout.curves.find((curve) => curve.model === model);
  const x = row.probability_cost;
  const point = x === undefined ? row : bestBy(points, ({ tpr, fpr }) => (1 - tpr) * x + fpr * (1 - x));
  choose(model, point, event === "click", x);
}

function showCurves(curves) {
  if (readout.curve?.segment !== curves[0].segment) Object.assign(readout, { chosen: null, isHeld: false });
  readout.curves = curves;
  byId("readout-model").replaceChildren(...curves.map(({ model }) => new Option(settings.models[model], model)));
  drawReadout();
}

function startReadout() {
  byId("readout-slider").addEventListener("input", ({ target }) =>
    choose(readout.curve.model, readout.curve.points[target.value], true),
  );
  byId("readout-model").addEventListener("input", ({ target }) => {
    Object.assign(readout, { model: Number(target.value), isHeld: true });
    drawReadout();
    keepModel(readout.model, "detail");
  });
  byId("release").addEventListener("click", () => {
    readout.isHeld = false;
    drawReadout();
    byId("readout-slider").focus();
  });
}
