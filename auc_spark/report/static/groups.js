// The protected groups against the rows that they are compared with, at the deployed thresholds.

const MOST_GROUP_ROWS = 60;
const GROUP_FIGURES = [
  ["bpsn_auc", "BPSN", metric],
  ["bnsp_auc", "BNSP", metric],
  ["selection_ratio", "Selection ratio", times],
  ["pass_ratio", "Pass ratio", known((ratio) => `${ratio.toFixed(3)}×`)],
  ["tpr_gap", "TPR gap, points", points],
  ["fpr_gap", "FPR gap, points", points],
];
const groupRows = allRowsOf(tables.groups).map((row) => ({
  ...row,
  segment: Math.floor(row.slot / models.length),
  model: row.slot % models.length,
}));

function thresholdOf({ rule, target }) {
  if (rule < 0) return "No threshold is deployed";
  return settings.rules[rule].name === "threshold" ? `Your threshold ${settings.ratings[target] ?? target}` : ruleLabel({ rule, target });
}

const isUnequal = (row) => GROUP_FIGURES.some(([name]) => row[`${name}_answer`] === FAILS);

function groupCell(row, name, format) {
  const answer = row[`${name}_answer`];
  const [selector, mark] = { [FAILS]: ["b.problem", "● "], [HOLDS]: ["span", "✓ "], [CANNOT_TELL]: ["span.unknown", ""] }[answer] ?? ["span", ""];
  return withInterval(element(selector, mark + format(row[name])), row[`${name}_low`], row[`${name}_high`], format);
}

function groupsTable(rows) {
  const table = element("table");
  const { positives, negatives } = tables.metrics;
  rows.sort((a, b) => nameOrder(segmentNames[a.segment], segmentNames[b.segment]) || a.model - b.model);
  fillTable(table, rows, [
    ["Group", (row) => [segmentLink(row.segment, { model: row.model }), row.compared_with && element("small", "against ", nameOf(row.compared_with))]],
    ["Model", (row) => modelName(row.model)],
    ["Rows", (row) => whole(positives[row.slot] + negatives[row.slot])],
    ["AUC", (row) => groupCell(row, "auc", metric)],
    ...GROUP_FIGURES.map(([name, heading, format]) => [heading, (row) => groupCell(row, name, format)]),
  ]);
  return table;
}

function drawGroups() {
  const byThreshold = groupedBy(groupRows.map((row) => ({ ...row, threshold: thresholdOf(row) })), "threshold");
  const all = byThreshold.get(byId("groups-threshold").value) ?? [];
  const rows = [...all].sort((a, b) => isUnequal(b) - isUnequal(a)).slice(0, MOST_GROUP_ROWS);
  byId("groups-table").replaceChildren(...groupsTable(rows).children);
  byId("groups-status").textContent =
    rows.length < all.length ? `${rows.length} of ${whole(all.length)} rows, the marked ones first. A printout has them all.` : "";
  // Paper has no control to choose a threshold, so it gets each in turn.
  const printed = ([threshold, rows]) => [element("h3", threshold), element("div.scroll", groupsTable(rows))];
  byId("groups-on-paper").replaceChildren(...(paper.isOn ? [...byThreshold].flatMap(printed) : []));
}

function startGroups() {
  if (!byId("groups")) return;
  byId("groups-threshold").append(...[...new Set(groupRows.map(thresholdOf))].map((label) => new Option(label, label)));
  // It opens where there is something to see, and else on the user's own threshold.
  const first = groupRows.findLast(isUnequal) ?? groupRows.find(({ rule }) => settings.rules[rule]?.name === "threshold");
  if (first) byId("groups-threshold").value = thresholdOf(first);
  keepControl("groups-threshold", "groups", drawGroups);
  drawGroups();
}
