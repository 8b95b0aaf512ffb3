// A figure by period or by saved date, and the way from a date to the segments that fell on it.

const shownTrend = () => settings.trends[byId("trend-by").selectedIndex];
const trendFigure = () => shownTrend().figures[byId("trend-figure").selectedIndex];
/** For a period, the segment that it is a period of. */
const trendedSegment = (segment) => tables[`trended_${shownTrend().name}`].whole[segment];

/** None if the file has no room for this figure of this segment. */
function trendRows(segment, model) {
  const [{ name, dates, remarks }, { columns }] = [shownTrend(), trendFigure()];
  const table = tables[`trend_${name}`];
  const first = slotOf(tables[`trended_${name}`].line[segment], model) * dates.length;
  const rows = dates.map((period, date) => {
    const figures = Object.entries(columns).map(([role, column]) => [role, table[column]?.[first + date] ?? NaN]);
    const remark = remarks[date] && `(${remarks[date]})`;
    return { date, period, remark, has_remark: Number(Boolean(remark)), ...Object.fromEntries(figures) };
  });
  return rows.some(({ value }) => isKnown(value)) ? rows : [];
}

function drawTrendNotice(segment, isDrawn) {
  byId("trend-name").textContent = segmentNames[trendedSegment(segment)] ?? segmentNames[segment];
  byId("trend-notice").hidden = isDrawn || !shownModels().length;
}

function fallItem(segment, falls) {
  const { dates } = shownTrend();
  const told = ({ model, before, after, since, date, proven, cause }) => {
    const when = since === date - 1 ? "" : ` on ${dates[since]}`;
    return element("p.quiet", modelName(model), ` ${metric(before)}${when} → ${cause || metric(after)}${proven ? "" : ", which may be noise"}`);
  };
  return element("li", segmentLink(segment, { model: falls[0].model, at: "detail-trend" }), falls.map(told));
}

function drawFalls() {
  const { name, dates, fallen } = shownTrend();
  const date = dates.indexOf(byId("falls-date").value);
  const bySegment = groupedBy(allRowsOf(tables[`falls_${name}`]).filter((fall) => fall.date === date), "segment");
  byId("falls-list").replaceChildren(...[...bySegment].map(([segment, falls]) => fallItem(segment, falls)));
  const more = fallen[date] - [...bySegment.keys()].filter((segment) => segment !== OVERALL).length;
  const others = more > 0 ? `And ${counted(more, "more segment")}, less clearly.` : "";
  byId("falls-note").textContent = fallen[date] ? others : "No single segment is shown to have fallen.";
}

/** The first date has none before it to fall from. */
function chooseDate(date) {
  if (date < 1) return;
  byId("falls-date").value = shownTrend().dates[date];
  byId("falls-date").dispatchEvent(new Event("input"));
}

/** It opens on the latest date on which a segment fell. */
function listDates() {
  const { dates, fallen } = shownTrend();
  const option = (day, date) => new Option(fallen[date] ? `${day}: ${counted(fallen[date], "segment")} fell` : day, day);
  byId("falls-date").replaceChildren(...dates.map(option).slice(1).reverse());
  byId("falls-date").value = dates.findLast((_, date) => fallen[date]) ?? dates.at(-1);
  keptControls.set("falls-date", { initial: byId("falls-date").value, redraw: drawFalls });
  drawFalls();
}

function startTrend() {
  if (!settings.trends.length) return;
  byId("trend-by").append(...settings.trends.map(({ name }) => new Option(name === "date" ? "By saved date" : `By ${name}`, name)));
  byId("trend-by").hidden = settings.trends.length === 1;
  byId("trend-figure").append(...shownTrend().figures.map(({ label, columns }) => new Option(label, columns.value)));
  keepControl("trend-figure", "detail-trend", drawSegmentCharts);
  keepControl("trend-by", "detail-trend", () => {
    listDates();
    drawSegmentCharts();
  });
  keepControl("falls-date", "detail-trend", drawFalls);
  listDates();
}
