// Leads from a date of the trend to the segments that fell on it.

const falls = allRowsOf(tables.falls);

function fallItem({ segment, model, before, after, since, date, proven }) {
  const when = since === date - 1 ? "" : ` on ${settings.dates[since]}`;
  const link = segmentLink(segment);
  link.href = `${link.getAttribute("href")}&at=detail-trend`;
  const noise = proven > 0 ? "" : ", within noise";
  return element("li", link, element("p.quiet", modelName(model), ` ${metric(before)}${when} → ${metric(after)}${noise}`));
}

function showFalls(date) {
  if (date < 1) return;
  byId("falls-date").value = date;
  const shown = falls.filter((fall) => fall.date === date);
  byId("falls-list").replaceChildren(...shown.map(fallItem));
  const more = settings.fallen[date] - shown.filter(({ segment }) => segment !== OVERALL).length;
  const others = more > 0 ? `And ${whole(more)} more, by less.` : "";
  byId("falls-note").textContent = settings.fallen[date] ? others : "No single segment fell by more than noise explains.";
}

function startTrend() {
  if (!settings.dates.length) return;
  const option = (day, date) =>
    new Option(settings.fallen[date] ? `${day}: ${counted(settings.fallen[date], "segment")} fell` : day, date);
  byId("falls-date").append(...settings.dates.map(option).slice(1).reverse());
  byId("falls-date").addEventListener("input", ({ target }) => showFalls(Number(target.value)));
  const lastBadDay = settings.fallen.findLastIndex(Boolean);
  showFalls(lastBadDay > 0 ? lastBadDay : settings.dates.length - 1);
}
