// A segment's AUC on earlier dates and in this run.

function trendTrace(segment, model) {
  const rows = [
    ...rowsOf(tables.trend, segment, model).map((row) => ({ ...row, day: settings.dates[row.date] })),
    { ...metricsOf(segment, model), day: settings.date ?? "this run" },
  ];
  const byDay = new Map(rows.map((row) => [row.day, row]));
  // A date without this segment leaves a gap in the line.
  const days = [...settings.dates, rows.at(-1).day];
  const values = (name) => days.map((day) => byDay.get(day)?.[name] ?? NaN);
  const [auc, low, high] = ["auc", "auc_low", "auc_high"].map(values);
  return modelTrace(model, days.map(asPlotlyText), auc, {
    mode: "lines+markers",
    text: auc.map((value, i) => `${metric(value)} (${span(low[i], high[i], metric)})`),
    hovertemplate: "%{text}",
    error_y: {
      array: high.map((end, i) => end - auc[i]),
      arrayminus: low.map((end, i) => auc[i] - end),
      color: colourOf(model),
      thickness: 1,
      width: 3,
    },
  });
}

const hasTrend = (segment) => models.some((model) => rowsOf(tables.trend, segment, model).length);

function showTrend(segment, shownModels) {
  if (!settings.dates.length) return;
  byId("detail-trend").hidden = !hasTrend(segment);
  if (!hasTrend(segment)) return;
  const DAY = 86_400_000;
  const days = (Date.parse(settings.date) - Date.parse(settings.dates[0])) / DAY;
  const scale = Number.isNaN(days)
    ? { type: "category", nticks: 8 }
    : { type: "date", tickformat: "%Y-%m-%d", dtick: Math.ceil(days / 7) * DAY, tick0: settings.date };
  const traces = shownModels.map((model) => trendTrace(segment, model));
  plot("trend", traces, axisOf("", scale), axisOf("AUC"), { hovermode: "x" });
}
