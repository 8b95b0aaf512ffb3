// The one place that calls Plotly, and the look that all charts share.

const pageStyle = getComputedStyle(document.body);
const ink = (name) => pageStyle.getPropertyValue(`--${name}`).trim();
const colourOf = (model) => ink(colourClass(model));
const DASHES = ["solid", "dash", "dashdot", "longdash"];

/** Plotly reads some HTML in its labels, and decodes these entities back to the characters. */
const asPlotlyText = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function modelTrace(model, x, y, more = {}) {
  const dash = DASHES[Math.floor(model / COLOURS) % DASHES.length];
  return {
    x,
    y,
    mode: "lines",
    name: asPlotlyText(settings.models[model]),
    ...more,
    line: { color: colourOf(model), width: 2, dash, ...more.line },
  };
}

const guideTrace = (x, y) => ({
  x,
  y,
  mode: "lines",
  hoverinfo: "skip",
  showlegend: false,
  line: { color: ink("faint"), width: 1, dash: "dot" },
});

const axisOf = (title, more = {}) => ({
  title: { text: title, standoff: 8 },
  gridcolor: ink("wash"),
  linecolor: ink("line"),
  showline: true,
  zeroline: false,
  fixedrange: true,
  automargin: true,
  ...more,
});
const rateAxis = (title, more = {}) =>
  axisOf(title, { range: [-0.015, 1.015], tickformat: "~%", hoverformat: ".3~%", ...more });

/** Plotly takes a second to start, so it waits as plain text until the rest of the page is up. */
function plotly() {
  if (!window.Plotly) document.head.append(element("script", byId("plotly-source").textContent));
  return window.Plotly;
}

function plot(id, traces, xaxis, yaxis, more = {}) {
  const layout = {
    xaxis,
    yaxis,
    font: { family: pageStyle.fontFamily, size: 12, color: ink("quiet") },
    margin: { l: 56, r: 16, t: 6, b: 44 },
    hovermode: "closest",
    hoverdistance: 60,
    hoverlabel: { namelength: -1 },
    showlegend: false,
    dragmode: false,
    ...more,
  };
  const chart = byId(id);
  const isNew = !chart.data;
  plotly().react(chart, traces, layout, { displayModeBar: false, responsive: true });
  if (isNew) chart.on("plotly_afterplot", () => makeScalable(chart));
  makeScalable(chart);
  return isNew;
}

/** Paper is narrower than the screen, and Plotly does not redraw for print. */
function makeScalable(chart) {
  for (const svg of chart.querySelectorAll("svg.main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
}

/** Moves a ring over the chart without a redraw, or hides it for a point that is off the axes. */
function markPoint(id, model, x, y) {
  const chart = byId(id);
  const { xaxis, yaxis } = chart._fullLayout;
  const ring = chart.querySelector(".ring") ?? chart.appendChild(element("i"));
  const [left, top] = [xaxis.d2p(x), yaxis.d2p(y)];
  ring.className = `ring ${colourClass(model)}`;
  ring.hidden = !(left >= 0 && left <= xaxis._length && top >= 0 && top <= yaxis._length);
  ring.style.left = `${xaxis._offset + left}px`;
  ring.style.top = `${yaxis._offset + top}px`;
}
