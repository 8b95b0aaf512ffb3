// Draws the charts that the package's charts/ defines. charts/figure.py does the same in Python.

// Two charts side by side on A4 or Letter. They are drawn at this size, so their text is not shrunk.
const PAPER_CHART = { width: 330, height: 250 };

const plotlyText = byId("plotly-source").textContent;
const plotlySource = settings.isPlotlyDeflated ? await (await inflate(plotlyText)).text() : plotlyText;

/** Plotly takes a second to start, so it waits as plain text until the rest of the page is up. */
function plotly() {
  if (!window.Plotly) document.head.append(element("script", plotlySource));
  return window.Plotly;
}

/** Plotly reads some HTML in its labels, and wraps none of them. */
function asPlotlyText(text, width = 32) {
  const lines = text.match(new RegExp(`.{1,${width}}$|.{1,${width}}\\s|.{1,${width}}`, "gsu")) ?? [];
  const escaped = (line) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return lines.map(escaped).join("<br>");
}

/** A chart's traces, and the model and rows behind each. `rowsFor(name, model)` gives the rows. */
function tracesOf(chart, segment, shownModels, rowsFor) {
  return chart.layers.flatMap((layer) =>
    shownModels.flatMap((model) => {
      const [column, kept] = layer.only ?? [];
      const rows = layer.rows ? rowsFor(layer.rows, model).filter((row) => !kept || kept.includes(row[column])) : [];
      if (layer.rows && !rows.length) return [];
      const figures = { ...metricsOf(segment, model), ...settings.looks[model] };
      const valueOf = (name) => (rows.length && name in rows[0] ? pluck(rows, name) : figures[name]);
      return [{ trace: workedOut(layer.trace, valueOf), model, rows }];
    }),
  );
}

function heightOf(chart, drawn) {
  const lines = [...new Set(pluck(drawn, "model"))].flatMap((model) => settings.looks[model].name.split("<br>")).length;
  return chart.height + chart.per_name_line * lines + chart.per_row * (drawn[0]?.rows.length ?? 0);
}

/** A copy, since Plotly writes into it. Its formulas see the rows of the first trace. */
const layoutOf = (chart, drawn, more) =>
  workedOut({ ...settings.layout, ...chart.layout, ...more }, (name) => pluck(drawn[0].rows, name));

/** `onPoint(event name, model, row)` hears of the pointer. */
function plot(id, chart, drawn, onPoint) {
  const height = heightOf(chart, drawn);
  const box = byId(id);
  const isNew = !box.data;
  box.closest("figure").hidden = !drawn.some(({ rows }) => rows.length);
  Object.assign(box, { chart, drawn });
  byId(`${id}-title`).textContent = chart.title;
  byId(`${id}-caption`).textContent = chart.caption;
  const onPaper = box.closest(".charts") ? PAPER_CHART : { width: 2 * PAPER_CHART.width, height };
  const size = paper.isOn ? onPaper : { width: box.clientWidth || PAPER_CHART.width, height };
  const layout = layoutOf(chart, drawn, { ...size, dragmode: false });
  layout.xaxis.fixedrange = layout.yaxis.fixedrange = true;
  plotly().react(box, pluck(drawn, "trace"), layout, { displayModeBar: false });
  // On paper with wide margins, a chart then shrinks to fit and is not cut off.
  for (const svg of box.querySelectorAll(".main-svg")) svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  if (!isNew) return;
  for (const name of ["hover", "click"]) {
    box.on(`plotly_${name}`, ({ points: [{ curveNumber, pointIndex }] }) => {
      const { model, rows } = box.drawn[curveNumber];
      onPoint(name, model, rows[pointIndex]);
    });
  }
}

/** Moves a ring over the chart without a redraw, or hides it for a point that is off the axes. */
function markPoint(box, valueOf) {
  const [x, y] = workedOut(box.chart.ring, valueOf);
  const { xaxis, yaxis } = box._fullLayout;
  const ring = box.querySelector(".ring") ?? box.appendChild(element("i.ring"));
  const [left, top] = [xaxis.d2p(x), yaxis.d2p(y)];
  ring.hidden = !(left >= 0 && left <= xaxis._length && top >= 0 && top <= yaxis._length);
  ring.style.left = `${xaxis._offset + left}px`;
  ring.style.top = `${yaxis._offset + top}px`;
}
