// Everything about the chosen segment.

// `model` is the one that a link or a flag led to, or -1.
const detail = { segment: undefined, model: -1, remark: "" };
const shownModels = () => tickedModels([detail.segment], detail.model);
const classesOf = (model) => models.filter((series) => series % classModels.length === model);

function modelSwitch(model) {
  const box = element("input", { type: "checkbox" });
  box.checked = shownModels().includes(model);
  box.addEventListener("input", () => {
    ticks.set(model, box.checked);
    drawSegmentCharts();
    keepAddress("detail");
  });
  return element("label", { title: "Show in the charts" }, box, modelName(model));
}

function drawNotice(segment, hasCurves) {
  const defined = models.map((model) => metricsOf(segment, model)).filter((row) => isKnown(row.auc));
  const isAbsent = tables.segments.absent[segment];
  const sentences = [
    detail.remark,
    !shownModels().length && "No model is ticked. Tick one in the table to see its charts.",
    isAbsent && "This segment has no rows in this run.",
    !isAbsent && !defined.length && "There is no curve, because a curve needs labelled rows of both classes.",
    defined.length && segment >= settings.charted &&
      "The curves of this segment are not in this file. They are in the result's curves table.",
    defined.some((row) => row.small_sample) && "A small sample: the curve is jagged, and the interval too narrow to trust.",
    hasCurves && segment >= settings.full &&
      "To keep this file small, these curves may be drawn through fewer points than the result's curves table has. Every point shown is exact.",
  ];
  byId("detail-notice").textContent = sentences.filter(Boolean).join(" ");
  byId("detail-notice").hidden = !byId("detail-notice").textContent;
}

/** The definition that a box of the page shows now. */
function chartIn(id) {
  if (id === "trend") return trendFigure().chart;
  return settings.charts[id === "roc" && byId("log-fpr").checked ? "roc_log" : id];
}

function pointerHandlerOf(id) {
  if (id === "trend") return (event, _, row) => event === "click" && chooseDate(row.date);
  return settings.charts[id].section === "curves" ? followPointer : () => {};
}

function drawSegmentCharts() {
  const { segment } = detail;
  if (segment === undefined) return;
  const shown = shownModels();
  const curves = shown.map((model) => curveOf(segment, model)).filter((curve) => curve.points.length);
  const rowsFor = (name, model) => {
    const curve = curves.find((candidate) => candidate.model === model);
    const own = { curves: curve?.points ?? [], points: curve?.marked ?? [] };
    if (name === "trend") return trendRows(segment, model);
    if (name === "pairs") return classesOf(model).flatMap((series) => rowsOf(tables.pairs, segment, series));
    return own[name] ?? rowsOf(tables[name], segment, model);
  };
  const drawnIn = { curves: pluck(curves, "model"), classes: [byId("pairs-model")?.selectedIndex] };
  byId("detail-charts").hidden = !curves.length;
  for (const figure of document.querySelectorAll("figure")) figure.hidden = false;
  for (const { id } of document.querySelectorAll(".chart")) {
    const chart = chartIn(id);
    const drawn = tracesOf(chart, segment, drawnIn[settings.charts[id]?.section] ?? shown, rowsFor);
    plot(id, chart, drawn, pointerHandlerOf(id));
  }
  if (settings.trends.length) drawTrendNotice(segment, byId("trend").drawn.length > 0);
  for (const legend of document.querySelectorAll(".legend")) {
    const { drawn } = legend.parentElement.querySelector(".chart");
    legend.replaceChildren(...[...new Set(pluck(drawn, "model"))].map(modelName));
  }
  if (curves.length) showCurves(curves);
  drawNotice(segment, curves.length);
}

/** With no `linkedModel`, it opens on the model with the gravest flag there. */
function showSegment(segment, linkedModel, ticked, remark) {
  const model = linkedModel >= 0 ? linkedModel : (flaggedModels([segment])[0] ?? -1);
  if (segment === detail.segment && model === detail.model && remark === detail.remark && ticked === ticksAsText()) return;
  Object.assign(detail, { segment, model, remark });
  readTicks(ticked);
  if (model >= 0) readout.model = model;
  if (model >= 0 && byId("pairs-model")) byId("pairs-model").selectedIndex = model % classModels.length;
  for (const name of document.querySelectorAll("#detail-name, .chosen-segment")) name.textContent = segmentNames[segment];
  byId("detail-name").href = segmentLink(segment).getAttribute("href");
  byId("detail-tags").replaceChildren(...tagsOf(segment));
  drawSegmentFigures(segment);
  drawSegmentCharts();
}

/** The reader's own choice of a model, which the address keeps. */
function keepModel(model, section) {
  place.model = settings.models[model];
  keepAddress(section);
}

function startDetail() {
  keepControl("log-fpr", "detail", drawSegmentCharts);
  byId("pairs-model")?.append(...settings.classModels.map((name) => new Option(name, name)));
  byId("pairs-model")?.addEventListener("input", ({ target }) => {
    drawSegmentCharts();
    keepModel(target.selectedIndex, "detail-classes");
  });
  let width = document.body.clientWidth;
  addEventListener("resize", () => {
    if (paper.isOn || width === document.body.clientWidth) return;
    width = document.body.clientWidth;
    drawSegmentCharts();
  });
}
