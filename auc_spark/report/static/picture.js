// Downloads a chart as a picture that stands alone, with its title and legend.

function segmentsPicture(chart) {
  const { shown, matches } = tableState;
  const row = (model) => (s, place) => ({ ...standingOf(s, model), place, label: asPlotlyText(segmentNames[s], 40) });
  const drawn = tracesOf(chart, OVERALL, tickedModels(shown), (_, model) => shown.map(row(model)));
  const which = `${whole(shown.length - 1)} of ${counted(matches.length, "segment")}, ${orderInWords()}.`;
  const caption = `${chart.caption} ${asPlotlyText(which, 200)}`;
  return { chart: { ...chart, caption }, drawn, about: filtersInWords().join("; ") };
}

function heatPicture(chart) {
  const [{ label, model, scale }, { down, remark }] = [heatMeasure(), heatMap()];
  const [cells] = tracesOf(chart, OVERALL, [model], heatCells);
  cells.trace.colorscale = scale.colours.map((rgb, at) => [at / 2, `rgb(${rgb})`]);
  const caption = asPlotlyText(`${scale.caption} In brackets: cannot tell. ${remark}`, 140);
  return { chart: { ...chart, caption, height: chart.height + settings.heatRowHeight * down.labels.length }, drawn: [cells], about: label };
}

/** The chart as it is shown: its definition, its traces and models, and what it is about. */
function shownChart(kind) {
  if (kind === "segments") return segmentsPicture(settings.charts.segments);
  if (kind === "heat") return heatPicture(settings.charts.heat);
  const whose = kind === "class_pairs" ? `${byId("pairs-model").value}, ` : "";
  const where = kind === "trend" ? byId("trend-name").textContent : segmentNames[detail.segment];
  return { chart: byId(kind).chart, drawn: byId(kind).drawn, about: whose + where };
}

async function downloadPicture(button) {
  const kind = button.dataset.chart;
  const { chart, drawn, about } = shownChart(kind);
  button.parentElement.querySelector(".refusal")?.remove();
  if (!drawn.length) {
    return button.before(element("span.refusal.problem", { role: "alert" }, "No model is ticked under Curves, so there is nothing to draw."));
  }
  const { title, extraHeight, ...alone } = settings.alone;
  const heading = asPlotlyText(about ? `${chart.title}: ${about}` : chart.title, 80);
  const text = `<b>${heading}</b><br><sub>${chart.caption}</sub>`;
  const margin = { ...alone.margin, t: alone.margin.t + 20 * (text.split("<br>").length - 2) };
  const layout = layoutOf(chart, drawn, { ...alone, margin, title: { ...title, text } });
  const size = { width: 900, height: heightOf(chart, drawn) + extraHeight, scale: 2 };
  const href = await plotly().toImage({ data: pluck(drawn, "trace"), layout }, { format: "png", ...size });
  const name = [kind, ...(about.match(/[\p{L}\p{N}]+/gu) ?? [])].join("-").slice(0, 80);
  element("a", { href, download: `${name}.png` }).click();
}

function startPictures() {
  for (const button of document.querySelectorAll(".download")) {
    button.addEventListener("click", () => downloadPicture(button));
  }
}
