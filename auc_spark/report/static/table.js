// The table of segments, with the interval plot drawn in its rows so that both sort as one.

const PAGE_SIZE = 12;
const tableState = { column: null, descending: false, page: 0, matches: parts };
const searchable = segmentNames.map((name) => name.toLowerCase());
const nameOrder = new Intl.Collator("en", { numeric: true }).compare;

function differenceCell(segment, model) {
  const { difference, change, low, high, p_adjusted } = comparisonOf(segment, model);
  const [mark, tone] = change > 0 ? ["▲ ", "good"] : change < 0 ? ["▼ ", "problem"] : ["", "quiet"];
  const title = `${span(low, high, signed)}, adjusted ${pValue(p_adjusted)}`;
  return element(`span.${tone}`, { title }, mark + signed(difference));
}

function aucCell(segment, model) {
  const { auc, auc_low, auc_high, small_sample } = metricsOf(segment, model);
  return [
    element(small_sample ? "span.quiet" : "b", metric(auc)),
    !Number.isNaN(auc_low) && element("small", `${metric(auc_low)}–${metric(auc_high)}`),
  ];
}

function positiveRate(segment) {
  const { positives, negatives } = models
    .map((model) => metricsOf(segment, model))
    .reduce((a, b) => (b.positives + b.negatives > a.positives + a.negatives ? b : a));
  return positives / (positives + negatives);
}

const segmentColumns = [
  {
    heading: () => "Segment",
    compare: (a, b) => nameOrder(segmentNames[a], segmentNames[b]),
    cell: (s) => [element("a.name", { href: linkTo(s) }, segmentNames[s]), " ", ...tagsOf(s)],
  },
  {
    heading: () => "Rows",
    value: (s) => tables.segments.rows[s],
    cell: (s) => whole(tables.segments.rows[s]),
    largestFirst: true,
  },
  {
    heading: () => "Positive",
    value: positiveRate,
    cell: (s) => percent(positiveRate(s)),
    largestFirst: true,
  },
  ...models.map((model) => ({
    heading: () => modelName(model),
    value: (s) => tables.metrics.auc[slotOf(s, model)],
    cell: (s) => aucCell(s, model),
  })),
  ...challengers.map((model) => ({
    heading: () => nameOf(`${settings.models[model]} − ${settings.baseline}`),
    value: (s) => tables.comparisons.difference[slotOf(s, model)],
    cell: (s) => differenceCell(s, model),
  })),
];
const PLOT_COLUMN = 3;

/** An axis in tenths over the rows shown. A small sample's wide interval may run off it. */
function intervalAxis(segments) {
  const ends = segments
    .flatMap((segment) => models.map((model) => metricsOf(segment, model)))
    .flatMap((row) => (row.small_sample ? [row.auc] : [row.auc, row.auc_low, row.auc_high]))
    .filter((end) => !Number.isNaN(end));
  const from = Math.min(9, Math.floor(10 * Math.min(1, ...ends)));
  const to = Math.max(from + 1, Math.ceil(10 * Math.max(0, ...ends)));
  const stride = to - from > 5 ? 2 : 1;
  const ticks = [];
  for (let tick = from; tick <= to; tick += stride) ticks.push(tick / 10);
  const place = (auc) => `${100 * Math.max(0, Math.min(1, (10 * auc - from) / (to - from)))}%`;
  return { ticks, place };
}

function intervalPlot(segment, { ticks, place }) {
  const lanes = models.slice(0, COLOURS).map((model) => {
    const { auc, auc_low, auc_high, small_sample } = metricsOf(segment, model);
    const bar = { style: `left:${place(auc_low)};right:calc(100% - ${place(auc_high)})` };
    const dot = { style: `left:${place(auc)}` };
    return element(
      `div.lane.${colourClass(model)}`,
      !Number.isNaN(auc_low) && element("i.bar", bar),
      !Number.isNaN(auc) && element(small_sample ? "i.dot.hollow" : "i.dot", dot),
    );
  });
  const rules = ticks.map((tick) => element("i.rule", { style: `left:${place(tick)}` }));
  return element("td.plot", element("div", { "aria-hidden": true }, rules, lanes));
}

function drawSegmentTable() {
  const { matches, page, column: sorted, descending } = tableState;
  const shown = matches.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  const axis = intervalAxis([OVERALL, ...shown]);
  const rows = [OVERALL, ...shown].map((segment) => {
    const cells = segmentColumns.map(({ cell }, index) =>
      index ? element("td", cell(segment)) : element("th", { scope: "row" }, cell(segment)),
    );
    cells.splice(PLOT_COLUMN, 0, intervalPlot(segment, axis));
    return element(segment === OVERALL ? "tr.overall" : "tr", cells);
  });
  byId("segment-table").tBodies[0].replaceChildren(...rows);
  byId("interval-axis").replaceChildren(
    ...axis.ticks.map((tick) => element("span", { style: `left:${axis.place(tick)}` }, tick.toFixed(1))),
  );
  for (const column of segmentColumns) {
    column.header.ariaSort = column !== sorted ? "none" : descending ? "descending" : "ascending";
  }
  const first = page * PAGE_SIZE;
  byId("page-status").textContent = shown.length
    ? `${whole(first + 1)} to ${whole(first + shown.length)} of ${whole(matches.length)}` +
      (sorted ? "" : settings.flagged ? ", flagged first, then by size" : ", by size")
    : "No segment matches.";
  byId("previous-page").disabled = page === 0;
  byId("next-page").disabled = first + PAGE_SIZE >= matches.length;
}

/** Undefined figures go last in either direction. */
function sortedBy(segments, { value, compare }, descending) {
  const direction = descending ? -1 : 1;
  if (compare) return segments.sort((a, b) => direction * compare(a, b));
  const keys = new Map(segments.map((segment) => [segment, direction * value(segment)]));
  const missing = (segment) => Number.isNaN(keys.get(segment));
  return segments.sort((a, b) => missing(a) - missing(b) || keys.get(a) - keys.get(b) || 0);
}

function refreshSegmentTable() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const segmentation = byId("segmentation").value;
  const last = byId("only-flagged").checked ? settings.flagged : Infinity;
  const matches = parts.filter(
    (segment) =>
      segment <= last &&
      (!segmentation || tables.segments.segmentation[segment] === segmentation) &&
      words.every((word) => searchable[segment].includes(word)),
  );
  const { column, descending } = tableState;
  tableState.matches = column ? sortedBy(matches, column, descending) : matches;
  tableState.page = 0;
  drawSegmentTable();
}

/** One direction, then the other, then back to the order of importance. */
function cycleSort(column) {
  const first = Boolean(column.largestFirst);
  if (tableState.column !== column) Object.assign(tableState, { column, descending: first });
  else if (tableState.descending === first) tableState.descending = !first;
  else tableState.column = null;
  refreshSegmentTable();
}

function startSegmentTable() {
  const headers = segmentColumns.map((column) => {
    const button = element("button", { type: "button" }, column.heading());
    button.addEventListener("click", () => cycleSort(column));
    return (column.header = element("th", { scope: "col" }, button));
  });
  const axis = element("div", { id: "interval-axis" });
  headers.splice(PLOT_COLUMN, 0, element("th.plot", { scope: "col", "aria-label": "Interval plot" }, axis));
  byId("segment-table").tHead.append(element("tr", headers));
  for (const name of [...new Set(tables.segments.segmentation.slice(1))].sort(nameOrder)) {
    byId("segmentation").append(new Option(name, name));
  }
  for (const id of ["search", "segmentation", "only-flagged"]) {
    byId(id).addEventListener("input", refreshSegmentTable);
  }
  for (const [id, step] of [["previous-page", -1], ["next-page", 1]]) {
    byId(id).addEventListener("click", () => {
      tableState.page += step;
      drawSegmentTable();
    });
  }
  refreshSegmentTable();
}
