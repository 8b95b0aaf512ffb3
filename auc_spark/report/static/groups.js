// The protected groups against the other rows, at one deployed threshold.

const MOST_GROUP_ROWS = 60;
const GROUP_FIGURES = ["bpsn_auc", "bnsp_auc", "selection_ratio", "tpr_gap", "fpr_gap"];
const disparities = allRowsOf(tables.disparities).map((row) => ({
  ...row,
  segment: Math.floor(row.slot / models.length),
  model: row.slot % models.length,
}));

function thresholdOf({ rule, target }) {
  if (rule < 0) return "No threshold is deployed";
  return settings.rules[rule].name === "threshold" ? `Your threshold ${target}` : ruleLabel({ rule, target });
}

const isUnequal = (row) => GROUP_FIGURES.some((name) => row[`proven_${name}`]);

function drawGroups() {
  const all = disparities.filter((row) => thresholdOf(row) === byId("groups-threshold").value);
  const rows = all
    .sort((a, b) => isUnequal(b) - isUnequal(a))
    .slice(0, MOST_GROUP_ROWS)
    .sort((a, b) => nameOrder(segmentNames[a.segment], segmentNames[b.segment]) || a.model - b.model);
  const marked = (name, format) => (row) =>
    row[`proven_${name}`] ? element("b.problem", `● ${format(row[name])}`) : format(row[name]);
  const points = known((gap) => `${withSign(fixed(100 * gap, Math.abs(gap) < 0.001 ? 3 : 2))} points`);
  const smallSample = (row) => standingOf(row.segment, row.model).small && element("span.tag.note", "small sample");
  fillTable(byId("groups-table"), rows, [
    ["Group", (row) => [segmentLink(row.segment), " ", smallSample(row)]],
    ["Model", (row) => modelName(row.model)],
    ["Rows", (row) => whole(metricsOf(row.segment, row.model).positives + metricsOf(row.segment, row.model).negatives)],
    ["AUC", (row) => metric(row.auc)],
    ["BPSN", marked("bpsn_auc", metric)],
    ["BNSP", marked("bnsp_auc", metric)],
    ["Selection ratio", marked("selection_ratio", times)],
    ["TPR gap", marked("tpr_gap", points)],
    ["FPR gap", marked("fpr_gap", points)],
  ]);
  byId("groups-status").textContent =
    rows.length < all.length ? `${rows.length} of ${whole(all.length)} rows, the marked ones first. The result's disparities table has them all.` : "";
}

function startGroups() {
  if (!byId("groups")) return;
  byId("groups-threshold").append(...[...new Set(disparities.map(thresholdOf))].map((label) => new Option(label, label)));
  // The user's own threshold matters most, and then one with something to see.
  const first = disparities.find(({ rule }) => settings.rules[rule]?.name === "threshold") ?? disparities.findLast(isUnequal);
  if (first) byId("groups-threshold").value = thresholdOf(first);
  keepControl("groups-threshold", "groups", drawGroups);
  drawGroups();
}
