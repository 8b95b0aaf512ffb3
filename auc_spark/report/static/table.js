// The table of segments: what it shows, in which order, and which page.

const PAGE_SIZE = 12;
const MOST_ROWS_ON_PAPER = Math.max(PAGE_SIZE, Math.min(300, Math.floor(8000 / COLUMN_SETS.get("").columns.length)));
// Periods and folds are listed only if they are asked for, need attention, or are all that there is.
const isOwn = (segment) => !tables.segments.is_repeat[segment];
const ownSegments = parts.some(isOwn) ? parts.filter((segment) => isOwn(segment) || segment <= settings.flagged) : parts;
// `sort` is a column's key, after a minus sign if it descends.
const tableState = { sort: "", page: 0, matches: ownSegments, shown: [] };

const SHOWN = new Map([
  ["", ["All segments", () => true]],
  ["flagged", ["Those that need attention", (segment) => segment <= settings.flagged]],
  ...settings.flags.map(({ name }) => [name, [`Tagged ${name}`, (segment) => hasFlag(segment, name)]]),
  ...settings.gates.map(({ name }, gate) => [
    `gate-${gate}`,
    [`Failed: ${name}`, (segment) => failuresOf(segment).some((failure) => failure.gate === gate)],
  ]),
]);

const segmentColumns = () => COLUMN_SETS.get(byId("figures").value).columns;
const hasPlot = () => !byId("figures").value;
const sortColumn = () => segmentColumns().find(({ key }) => key === tableState.sort.replace("-", ""));
const isDescending = () => tableState.sort.startsWith("-");
const direction = () => (isDescending() ? "descending" : "ascending");

function segmentRow(segment, axis) {
  const cells = segmentColumns().map(({ cell }) => cell(segment));
  const told = failuresOf(segment).filter(({ gate }) => `gate-${gate}` === byId("show").value);
  cells[0].push(...told.map(({ model, cause }) => element("small.name", `${model}: ${cause}`)));
  const row = tableRow(cells, segmentColumns().map(({ header }) => header.textContent));
  if (hasPlot()) row.cells[PLOT_COLUMN].before(intervalPlot(segment, axis));
  row.classList.toggle("overall", segment === OVERALL);
  return row;
}

function orderInWords() {
  const sorted = sortColumn();
  if (sorted) return `by ${sorted.header.textContent}, ${direction()}`;
  if (byId("search").value.trim()) return "the nearest match first";
  return settings.flagged ? "flagged first, then by size" : "by size";
}

function drawSegmentTable() {
  const { matches, page } = tableState;
  const [first, size] = paper.isOn ? [0, MOST_ROWS_ON_PAPER] : [page * PAGE_SIZE, PAGE_SIZE];
  const shown = matches.slice(first, first + size);
  tableState.shown = [OVERALL, ...shown];
  const axis = intervalAxis(tableState.shown);
  byId("segment-table").tBodies[0].replaceChildren(...tableState.shown.map((s) => segmentRow(s, axis)));
  byId("interval-axis")?.replaceChildren(
    ...axis.tenths.map((tenth) => element("span", { style: `left:${axis.position(tenth)}` }, tenth.toFixed(1))),
  );
  const sorted = sortColumn();
  for (const column of segmentColumns()) {
    column.header.setAttribute("aria-sort", column === sorted ? direction() : "none");
  }
  byId("page-status").textContent = shown.length
    ? `${whole(first + 1)} to ${whole(first + shown.length)} of ${whole(matches.length)}, ${orderInWords()}`
    : "No segment matches.";
  byId("previous-page").disabled = page === 0;
  byId("next-page").disabled = first + PAGE_SIZE >= matches.length;
  drawFilterNotice(shown.length);
}

const filtersInWords = () =>
  [
    byId("search").value.trim() && `search "${byId("search").value.trim()}"`,
    byId("segmentation").value && `segmentation ${byId("segmentation").value}`,
    byId("show").value && byId("show").selectedOptions[0].text,
  ].filter(Boolean);

/** Paper has no controls to show that rows are missing. */
function drawFilterNotice(count) {
  const filters = filtersInWords();
  const how = filters.length ? ` It is filtered: ${filters.join("; ")}.` : "";
  byId("filtered").textContent = `This table shows ${whole(count)} of ${counted(Math.max(ownSegments.length, tableState.matches.length), "segment")}.${how}`;
  byId("filtered").hidden = !how && count === ownSegments.length;
}

/** Undefined figures go last in either direction. */
function sortedBy(segments, { value, compare }, descending) {
  const sign = descending ? -1 : 1;
  if (compare) return segments.sort((a, b) => sign * compare(a, b));
  const keys = new Map(segments.map((segment) => [segment, sign * value(segment)]));
  const missing = (segment) => Number.isNaN(keys.get(segment));
  return segments.sort((a, b) => missing(a) - missing(b) || keys.get(a) - keys.get(b) || 0);
}

function refreshSegmentTable(page = 0) {
  const segmentation = byId("segmentation").value;
  const [, isShown] = SHOWN.get(byId("show").value);
  const asksForRepeats = segmentation || byId("search").value.includes("=");
  const among = (asksForRepeats ? parts : ownSegments).filter(
    (segment) => isShown(segment) && (!segmentation || tables.segments.segmentation[segment] === segmentation),
  );
  const matches = searched(among, byId("search").value);
  tableState.matches = sortColumn() ? sortedBy(matches, sortColumn(), isDescending()) : matches;
  tableState.page = page > 0 && page * PAGE_SIZE < matches.length ? page : 0;
  drawSegmentTable();
}

/** One direction, then the other, then back to the order of importance. */
function cycleSort({ key, largestFirst }) {
  const turns = largestFirst ? [`-${key}`, key, ""] : [key, `-${key}`, ""];
  tableState.sort = turns[(turns.indexOf(tableState.sort) + 1) % turns.length];
  refreshSegmentTable();
  keepAddress("segments");
}

function drawSegmentHeadings() {
  const headers = segmentColumns().map((column) => {
    const button = element("button", { type: "button" }, column.heading());
    button.addEventListener("click", () => cycleSort(column));
    return (column.header = element("th", { scope: "col" }, button));
  });
  const axis = element("div", { id: "interval-axis" });
  if (hasPlot()) headers.splice(PLOT_COLUMN, 0, element("th.plot", { scope: "col", "aria-label": "Interval plot" }, axis));
  byId("segment-table").tHead.replaceChildren(element("tr", headers));
  byId("segments-caption").textContent = COLUMN_SETS.get(byId("figures").value).caption;
}

function startSegmentTable() {
  byId("figures").append(...[...COLUMN_SETS].map(([key, { label }]) => new Option(label, key)));
  byId("figures").hidden = COLUMN_SETS.size === 1;
  drawSegmentHeadings();
  keepControl("figures", "segments", () => {
    drawSegmentHeadings();
    refreshSegmentTable(tableState.page);
  });
  for (const name of [...new Set(tables.segments.segmentation.slice(1))].filter(Boolean).sort(nameOrder)) {
    byId("segmentation").append(new Option(name, name));
  }
  for (const [value, [label, isShown]] of SHOWN) {
    if (!value || parts.some(isShown)) byId("show").append(new Option(label, value));
  }
  for (const id of ["search", "segmentation", "show"]) keepControl(id, "segments", refreshSegmentTable);
  for (const [id, step] of [["previous-page", -1], ["next-page", 1]]) {
    byId(id).addEventListener("click", () => {
      tableState.page += step;
      drawSegmentTable();
      keepAddress("segments");
    });
  }
}
