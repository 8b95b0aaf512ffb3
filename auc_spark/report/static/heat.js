// The heat map of a two-column cross. It is a table, so every cell is a link and can be read aloud.

const HEAT_MOST = { rows: 30, columns: 20 };
// A difference in AUC that gets the strongest colour.
const CHANGE_REACH = 0.15;
// The cells that are shown, as the rows of the chart "heat".
const heatState = { cells: [] };

/** From -1 to 1. A proven gap has some colour however small it is, and no other has any. */
const toneOf = (sign, size, reach) => (sign ? sign * Math.min(1, 0.2 + Math.abs(size) / reach) : 0);

const heatMeasures = [
  ...models.map((model) => ({
    label: `${PRIMARY} of ${settings.models[model]}`,
    model,
    value: (segment) => standingOf(segment, model).value,
    tone: (segment) => tables.metrics.tone[slotOf(segment, model)],
    note: (segment) => hasFlag(segment, "narrow", [model]) && "narrow",
    format: metric,
    meaning: ["flagged as too low", "clearly above the overall figure"],
  })),
  ...challengers.map((model) => ({
    label: `${settings.models[model]} − ${baselineOf(model)}`,
    model,
    value: (segment) => comparisonOf(segment, model).difference,
    tone: (segment) => toneOf(comparisonOf(segment, model).change, comparisonOf(segment, model).difference, CHANGE_REACH),
    format: signed,
    meaning: ["significantly worse", "significantly better"],
  })),
  ...(tables.stability ? models : []).map((model) => ({
    label: `Change in AUC of ${settings.models[model]} since the reference`,
    model,
    value: (segment) => tables.stability.change[slotOf(segment, model)],
    tone: (segment) => {
      const { moved, change } = rowAt(tables.stability, slotOf(segment, model));
      return toneOf(moved, change, CHANGE_REACH);
    },
    format: effect,
    meaning: ["clearly lower than before", "clearly higher"],
  })),
  ...models.filter((model) => isKnown(metricsOf(OVERALL, model).calibration_ratio)).map((model) => {
    const ratio = (segment) => tables.metrics.calibration_ratio[slotOf(segment, model)];
    const sign = (segment) => (hasFlag(segment, "miscalibrated", [model]) ? -1 : 0);
    return {
      label: `Calibration of ${settings.models[model]}`,
      model,
      value: ratio,
      tone: (segment) => toneOf(sign(segment), Math.log(ratio(segment)), 1),
      format: times,
      meaning: ["flagged as miscalibrated"],
    };
  }),
];
const heatMeasure = () => heatMeasures[byId("heat-measure").selectedIndex];
const heatMeaning = ({ meaning: [red, teal] }) =>
  `Red cells are ${red}${teal ? `, and teal ones ${teal}` : ""}. Grey is no finding, whatever the figure.`;

function heatStyle(tone) {
  const [below, neutral, above] = settings.heatColours;
  const colour = (tone < 0 ? below : above).map((c, i) => neutral[i] + (c - neutral[i]) * Math.abs(tone));
  return `background:rgb(${colour.map(Math.round)});color:${Math.abs(tone) > 0.72 ? "#fff" : "#000"}`;
}

function heatLink(segment, { model, value, tone, note, format }) {
  if (segment === undefined) return "";
  const judged = !standingOf(segment, model).small && isKnown(value(segment));
  const remark = note?.(segment);
  const selector = !judged ? "a.unjudged" : tone(segment) ? "a.proven" : "a";
  const link = segmentLink(segment, selector, [format(value(segment)), remark && element("small", remark)]);
  link.title = `${segmentNames[segment]}: ${counted(tables.segments.rows[segment], "row")}`;
  if (judged) link.style.cssText = heatStyle(tone(segment));
  return link;
}

/** A column's values; if there are too many, those of the most important segments. */
function heatAxis(cells, side) {
  const values = [...new Set(cells.map((cell) => cell.values[side]))];
  const order = (a, b) => (a === null) - (b === null) || nameOrder(a, b);
  return { side, count: values.length, first: (most) => values.slice(0, most).sort(order) };
}

function drawHeatMap() {
  const cross = [...new Set(settings.crosses[byId("heat-cross").selectedIndex])];
  const measure = heatMeasure();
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
  const shown = cells.filter(({ values }) => rows.includes(values[down.side]) && columns.includes(values[across.side]));
  const segments = new Map(shown.map(({ segment, values }) => [key(values[down.side], values[across.side]), segment]));
  const label = (value) => (value ? nameOf(value) : element("i", value === null ? "null" : "empty"));
  fillTable(byId("heat-table"), rows, [
    [nameOf(`${cross[down.side]} \\ ${cross[across.side]}`), label],
    ...columns.map((column) => [label(column), (row) => heatLink(segments.get(key(row, column)), measure)]),
  ]);
  heatState.cells = shown.map(({ segment, values }) => {
    const name = ({ side }) => asPlotlyText(`${cross[side]}=${values[side] === "null" ? '"null"' : values[side]}`);
    const text = measure.format(measure.value(segment));
    const isSmall = standingOf(segment, measure.model).small && text !== UNDEFINED;
    return { across: name(across), down: name(down), tone: measure.tone(segment), label: isSmall ? `(${text})` : text };
  });

  const cut = [[down, rows], [across, columns]]
    .filter(([axis, values]) => values.length < axis.count)
    .map(([axis, values]) => `${values.length} values of ${cross[axis.side]}`);
  byId("heat-caption").textContent =
    `${heatMeaning(measure)} Hatched cells have too few rows to judge.` +
    (cut.length ? ` Showing only ${cut.join(" and ")}: the flagged first, then the largest.` : "") +
    (settings.leftOut ? " A blank cell has no rows, or is not in this file." : "");
  const swatches = [-1, -0.6, -0.2, 0, 0.2, 0.6, 1].map((tone) => element("i", { style: heatStyle(tone) }));
  byId("heat-scale").replaceChildren("worse ", ...swatches, " better");
}

function startHeatMap() {
  if (!settings.crosses.length) return;
  byId("heat-cross").append(...settings.crosses.map((cross) => new Option(cross.join(" × "))));
  byId("heat-measure").append(...heatMeasures.map(({ label }) => new Option(label)));
  byId("heat-measure").selectedIndex = challengers[0] ?? 0;
  for (const id of ["heat-cross", "heat-measure"]) byId(id).addEventListener("input", drawHeatMap);
  drawHeatMap();
}
