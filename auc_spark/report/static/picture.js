// Downloads a chart as a picture that stands alone, with its title and legend.

/** The chart as it is shown: its definition, its traces and models, and what it is about. */
function shownChart(kind) {
  const chart = settings.charts[kind];
  if (kind === "segments") {
    const row = (model) => (s, place) => ({ ...standingOf(s, model), place, label: asPlotlyText(segmentNames[s], 40) });
    const drawn = tracesOf(chart, OVERALL, shownModels(), (_, model) => tableState.shown.map(row(model)));
    return { chart, drawn, about: byId("page-status").textContent };
  }
  if (kind === "heat") {
    const measure = heatMeasure();
    const drawn = tracesOf(chart, OVERALL, [measure.model], () => heatState.cells);
    return { chart: { ...chart, caption: `${heatMeaning(measure)} Small samples are in brackets.` }, drawn, about: measure.label };
  }
  const whose = kind === "class_pairs" ? `${byId("pairs-model").value}, ` : "";
  return { chart: byId(kind).chart, drawn: byId(kind).drawn, about: whose + segmentNames[detail.segment] };
}

async function downloadPicture(kind) {
  const { chart, drawn, about } = shownChart(kind);
  const { title, extraHeight, ...alone } = settings.alone;
  const heading = asPlotlyText(`${chart.title}: ${about}`, 80);
  const margin = { ...alone.margin, t: alone.margin.t + 20 * (heading.split("<br>").length - 1) };
  const text = `<b>${heading}</b><br><sub>${chart.caption}</sub>`;
  const layout = layoutOf(chart, drawn, { ...alone, margin, title: { ...title, text } });
  const size = { width: 900, height: heightOf(chart, shownModels(), drawn) + extraHeight, scale: 2 };
  const href = await plotly().toImage({ data: pluck(drawn, "trace"), layout }, { format: "png", ...size });
  const name = `${kind}-${about}`.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80);
  element("a", { href, download: `${name}.png` }).click();
}

function startPictures() {
  for (const button of document.querySelectorAll(".download")) {
    button.addEventListener("click", () => downloadPicture(button.dataset.chart));
  }
}
