// A model's thresholds in a segment: its curve, its operating points and its gains table.

const ruleOf = (point) => settings.rules[point.rule];
const ruleLabel = (point) =>
  ruleOf(point).label.replace("{rate}", chosenRate(point.target)).replace("{count}", mass(point.target));
const bestBy = (items, loss) => items.reduce((a, b) => (loss(b) < loss(a) ? b : a));

// Sums of weights differ in their last bits, which must not show as a tiny count.
const rest = (total, part) => (settings.weighted && total - part < 1e-12 * total ? 0 : total - part);

/** A row with `tp` and `fp`, completed with the rest of its confusion matrix and its rates. */
function withRates(row, figures) {
  const [fn, tn] = [rest(figures.positive_mass, row.tp), rest(figures.negative_mass, row.fp)];
  return { ...row, fn, tn, ...workedOut(settings.rates, (name) => row[name] ?? figures[name]) };
}

/** Operating points are true points of the curve too, so they join it. */
function curveOf(segment, model) {
  const figures = metricsOf(segment, model);
  const read = (table) => rowsOf(table, segment, model).map((row) => withRates(row, figures));
  const [drawn, marked] = [read(tables.curves), read(tables.points)];
  const byCounts = new Map([...marked, ...drawn].map((point) => [`${point.tp} ${point.fp}`, point]));
  const points = drawn.length ? [...byCounts.values()].sort((a, b) => a.share - b.share) : [];
  return { segment, model, figures, points, marked };
}

function drawOperatingPoints({ segment, model, marked }) {
  // In the overall segment, the overall threshold is the row above it once more.
  const repeats = (point) => segment === OVERALL && ruleOf(point).name.includes("overall_");
  const rateWithInterval = (name) => (p) => withInterval(rate(p[name]), p[`${name}_low`], p[`${name}_high`], rate);
  const caught = (p) => [money(p.amount_caught), element("small", `${rate(p.amount_recall)} recall`)];
  fillTable(byId("operating-points"), marked.filter((point) => !repeats(point)), [
    ["Rule", (p) => [element(`span.glyph.${colourClass(model)}`, ruleOf(p).glyph), ruleLabel(p)]],
    [`Flag when ${flagsWhen(model)}`, (p) => (isKnown(p.threshold) ? flaggedScores(p.threshold, model) : "nothing")],
    ["TPR", rateWithInterval("tpr")],
    ["FPR", rateWithInterval("fpr")],
    ["Precision", rateWithInterval("precision")],
    [settings.weighted ? "Weight flagged" : "Flagged", (p) => rate(p.share)],
    marked.some((p) => p.flagged_unlabelled) && ["Unlabelled flagged", (p) => mass(p.flagged_unlabelled)],
    tables.points.amount_caught ? ["Amount caught", caught] : false,
    ["Lift", (p) => times(p.lift)],
    ...["tp", "fp", "fn", "tn"].map((kind) => [
      kind.toUpperCase() + (settings.weighted ? " weight" : ""),
      (p) => mass(p[kind]),
    ]),
  ]);
}

function drawGainsTable({ segment, model, figures: { positive_mass, negative_mass } }) {
  const total = positive_mass + negative_mass;
  let flagged = 0;
  let caught = 0;
  const bands = rowsOf(tables.gains, segment, model).map((band) => {
    flagged += band.rows;
    caught += band.positives;
    return { ...band, share: flagged / total, caught: caught / positive_mass };
  });
  fillTable(byId("gains-table"), bands, [
    ["Up to the top", (band) => percent(band.share)],
    ["Score from", (band) => score(band.score_from)],
    ["Score to", (band) => score(band.score_to)],
    [settings.weighted ? "Weight" : "Rows", (band) => mass(band.rows)],
    [settings.weighted ? "Positive weight" : "Positives", (band) => mass(band.positives)],
    ["Positive rate", (band) => percent(band.positives / band.rows)],
    ["Lift", (band) => times(((band.positives / band.rows) * total) / positive_mass)],
    ["Caught so far", (band) => percent(band.caught)],
  ]);
}
