// The rows that a model got most wrong.

const MISTAKES_AT_FIRST = 10;
const mistakesState = { isWhole: false };

/** A number is a score, a weight or an amount. All else is the users' own text. */
const mistakeCell = (value) => (typeof value === "number" ? exact(value) : value === null ? element("i.quiet", "null") : nameOf(value));

function drawMistakes() {
  const [model, isPositive] = ["mistakes-model", "mistakes-outcome"].map((id) => byId(id).selectedIndex);
  const all = allRowsOf(tables.mistakes).filter((row) => row.model === model && row.is_positive === isPositive);
  const rows = mistakesState.isWhole ? all : all.slice(0, MISTAKES_AT_FIRST);
  fillTable(byId("mistakes-table"), rows, [
    ["Rank", (row) => whole(row.rank)],
    ...settings.mistakeHeadings.map((heading, at) => [nameOf(heading), (row) => mistakeCell(row[`cell${at}`])]),
  ]);
  byId("mistakes-status").textContent = `${whole(rows.length)} of ${counted(all.length, "row")}, the worst first`;
  byId("mistakes-more").hidden = all.length <= MISTAKES_AT_FIRST;
  byId("mistakes-more").textContent = mistakesState.isWhole ? "Show fewer" : "Show all";
}

function startMistakes() {
  if (!tables.mistakes) return;
  byId("mistakes-model").append(...settings.models.map((name) => new Option(name, name)));
  byId("mistakes-model").selectedIndex = challengers[0] ?? 0;
  for (const id of ["mistakes-model", "mistakes-outcome"]) keepControl(id, "mistakes", drawMistakes);
  byId("mistakes-more").addEventListener("click", () => {
    mistakesState.isWhole = !mistakesState.isWhole;
    drawMistakes();
  });
  drawMistakes();
}
