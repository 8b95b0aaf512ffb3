// The heat map of a two-column cross. It is a table, so every cell is a link and can be read aloud.

const HEAT_MOST = { rows: 30, columns: 20 };
// Red and teal stay apart for colour-blind readers, and are no model's colour.
const HEAT_BELOW = [178, 24, 43];
const HEAT_ABOVE = [1, 102, 94];

const heatMeasures = [
  ...models.map((model) => ({
    label: `AUC of ${settings.models[model]}`,
    model,
    value: (segment) => tables.metrics.auc[slotOf(segment, model)],
    centre: tables.metrics.auc[slotOf(OVERALL, model)],
    reach: 0.2,
    format: metric,
    meaning: "the model's overall AUC",
  })),
  ...challengers.map((model) => ({
    label: `${settings.models[model]} − ${settings.baseline}`,
    model,
    value: (segment) => tables.comparisons.difference[slotOf(segment, model)],
    centre: 0,
    reach: 0.1,
    format: signed,
    meaning: "no difference",
  })),
];

function heatStyle(offset) {
  const strength = Math.min(1, Math.abs(offset));
  const colour = (offset < 0 ? HEAT_BELOW : HEAT_ABOVE).map((c) => 244 + (c - 244) * strength);
  return `background:rgb(${colour.map(Math.round)});color:${strength > 0.72 ? "#fff" : "#000"}`;
}

function heatLink(segment, { model, value, centre, reach, format }) {
  if (segment === undefined) return "";
  const judged = !metricsOf(segment, model).small_sample && !Number.isNaN(value(segment));
  const attributes = {
    href: linkTo(segment),
    title: `${segmentNames[segment]}: ${whole(tables.segments.rows[segment])} rows`,
    style: judged ? heatStyle((value(segment) - centre) / reach) : "",
  };
  return element(judged ? "a" : "a.unjudged", attributes, format(value(segment)));
}

/** A column's values; if there are too many, those of the most important segments. */
function heatAxis(cells, side) {
  const values = [...new Set(cells.map((cell) => cell.values[side]))];
  const order = (a, b) => (a === null) - (b === null) || nameOrder(a, b);
  return { side, count: values.length, first: (most) => values.slice(0, most).sort(order) };
}

function drawHeatMap() {
  const cross = settings.crosses[byId("heat-cross").selectedIndex];
  const measure = heatMeasures[byId("heat-measure").selectedIndex];
  const cells = parts.flatMap((segment) => {
    const values = new Map(tables.segments.values[segment]);
    const inCross = values.size === 2 && cross.every((column) => values.has(column));
    return inCross ? [{ segment, values: cross.map((column) => values.get(column)) }] : [];
  });
  // The longer side runs across the page, unless it only fits down it.
  const [short, long] = [heatAxis(cells, 0), heatAxis(cells, 1)].sort((a, b) => a.count - b.count);
  const [down, across] = long.count <= HEAT_MOST.columns ? [short, long] : [long, short];
  const [rows, columns] = [down.first(HEAT_MOST.rows), across.first(HEAT_MOST.columns)];
  const key = (row, column) => JSON.stringify([row, column]);
  const segments = new Map(
    cells.map(({ segment, values }) => [key(values[down.side], values[across.side]), segment]),
  );
  const label = (value) => (value ? nameOf(value) : element("i", value === null ? "null" : "empty"));
  fillTable(byId("heat-table"), rows, [
    [nameOf(`${cross[down.side]} \\ ${cross[across.side]}`), label],
    ...columns.map((column) => [
      label(column),
      (row) => heatLink(segments.get(key(row, column)), measure),
    ]),
  ]);

  const cut = [[down, rows], [across, columns]]
    .filter(([axis, shown]) => shown.length < axis.count)
    .map(([axis, shown]) => `${shown.length} values of ${cross[axis.side]}`);
  byId("heat-caption").textContent =
    `Red is below ${measure.meaning}, teal above. Hatched cells have too few rows to judge.` +
    (cut.length ? ` Showing only ${cut.join(" and ")}: the flagged first, then the largest.` : "") +
    (settings.leftOut ? " A blank cell has no rows, or is not in this file." : "");
  const swatches = [-1, -0.66, -0.33, 0, 0.33, 0.66, 1].map((at) => element("i", { style: heatStyle(at) }));
  byId("heat-scale").replaceChildren(`−${measure.reach} `, ...swatches, ` +${measure.reach}`);
}

function startHeatMap() {
  if (!settings.crosses.length) return;
  byId("heat-cross").append(...settings.crosses.map((cross) => new Option(cross.join(" × "))));
  byId("heat-measure").append(...heatMeasures.map(({ label }) => new Option(label)));
  byId("heat-measure").selectedIndex = challengers[0] ?? 0;
  for (const id of ["heat-cross", "heat-measure"]) byId(id).addEventListener("input", drawHeatMap);
  drawHeatMap();
}
