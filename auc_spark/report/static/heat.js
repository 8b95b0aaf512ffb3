// Draws a heat map that heat.py laid out. It is a table, so every cell is a link and can be read aloud.

const HEAT_FORMATS = { metric, signed, effect, times };
// One for each figure and model.
const heatMeasures = settings.heatFigures.flatMap((figure) =>
  figure.choices.map(({ model, label }) => ({
    ...figure,
    model,
    label,
    key: `${figure.name}-${model}`,
    text: (segment) => HEAT_FORMATS[figure.format](tables[figure.table][figure.column][slotOf(segment, model)]),
    tone: (segment) => tables.tones[figure.name][slotOf(segment, model)],
  })),
);
const heatMeasure = () => heatMeasures[byId("heat-measure").selectedIndex];
const heatMap = () => settings.heatMaps[byId("heat-cross").selectedIndex];

function heatColour(tone, { colours: [below, neutral, above] }) {
  const channels = (tone < 0 ? below : above).map((c, i) => neutral[i] + (c - neutral[i]) * Math.abs(tone));
  return `background:rgb(${channels.map(Math.round)})`;
}

function heatLink(segment, measure) {
  if (segment < 0) return "";
  const tone = measure.tone(segment);
  const selector = !isKnown(tone) ? "a.unjudged" : tone ? "a.proven" : "a";
  const link = segmentLink(segment, { selector, content: measure.text(segment), model: measure.model });
  const answer = !isKnown(tone) ? "cannot tell" : measure.scale.words[1 + Math.sign(tone)];
  link.title = `${segmentNames[segment]}: ${counted(tables.segments.rows[segment], "row")}; ${answer}`;
  if (isKnown(tone)) link.style.cssText = heatColour(tone, measure.scale);
  return link;
}

/** The cells as the rows of the chart "heat", in the page's order. */
function heatCells() {
  const [{ down, across, segments }, measure] = [heatMap(), heatMeasure()];
  const cell = (segment, row, column) => {
    const [text, tone] = segment < 0 ? ["", NaN] : [measure.text(segment), measure.tone(segment)];
    const label = text && text !== UNDEFINED && !isKnown(tone) ? `(${text})` : text;
    return { down: down.labels[row], across: across.labels[column], tone, label };
  };
  return segments.flatMap((line, row) => line.map((segment, column) => cell(segment, row, column)));
}

function drawHeatMap() {
  const [{ down, across, segments, remark }, measure] = [heatMap(), heatMeasure()];
  const label = ({ values }, at) =>
    at === values.length ? element("b", "All") : values[at] ? nameOf(values[at]) : element("i", values[at] === null ? "null" : "empty");
  fillTable(byId("heat-table"), [...segments.keys()], [
    [nameOf(`${down.column} \\ ${across.column}`), (row) => label(down, row)],
    ...segments[0].map((_, column) => [label(across, column), (row) => heatLink(segments[row][column], measure)]),
  ]);
  byId("heat-table").classList.toggle("margin-row", down.labels.length > down.values.length);
  byId("heat-table").classList.toggle("margin-column", across.labels.length > across.values.length);
  byId("heat-caption").textContent = `${measure.scale.caption} Hatched: cannot tell. ${remark}`;
  const tones = [-1, -0.6, -0.25, 0, 0.25, 0.6, 1].filter((tone) => tone <= 0 || measure.scale.words[2]);
  const swatches = tones.map((tone) => element("i", { style: heatColour(tone, measure.scale) }));
  byId("heat-scale").replaceChildren(`${measure.scale.words[0]} `, ...swatches, ` ${measure.scale.words.findLast(Boolean)}`);
}

function startHeatMap() {
  if (!settings.heatMaps.length) return;
  byId("heat-cross").append(...settings.heatMaps.map(({ name, title }) => new Option(title, name)));
  byId("heat-measure").append(...heatMeasures.map(({ label, key }) => new Option(label, key)));
  byId("heat-measure").selectedIndex = challengers[0] ?? 0;
  for (const id of ["heat-cross", "heat-measure"]) keepControl(id, "heat", drawHeatMap);
  drawHeatMap();
}
