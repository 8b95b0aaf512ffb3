// The columns of the table of segments. The interval plot is one, so that both sort as one.

const nameOrder = new Intl.Collator("en", { numeric: true }).compare;

function differenceCell(segment, model) {
  const { difference, change, difference_low, difference_high, p_adjusted } = comparisonOf(segment, model);
  const holds = tables.tones.difference[slotOf(segment, model)] === 0;
  const [mark, tone] = change > 0 ? ["▲ ", "good"] : change < 0 ? ["▼ ", "problem"] : ["", holds ? "quiet" : "unknown"];
  const title = `${span(difference_low, difference_high, signed)}, adjusted ${pValue(p_adjusted)}`;
  const { auc, baseline_auc } = rowAt(tables.shared, slotOf(segment, model));
  return [
    element(`span.${tone}`, { title }, mark + signed(difference)),
    isKnown(auc) && element("small.shared", `shared rows: ${primary === "auc" ? "" : "AUC "}${metric(auc)}, ${metric(baseline_auc)}`),
  ];
}

function standingCell(segment, model) {
  const { value, low, high, small } = standingOf(segment, model);
  return withInterval(element(small ? "span.unknown" : "b", metric(value)), low, high, metric);
}

/** A mean over fewer classes is not like the others. */
function macroCell({ macro_auc, classes_used }) {
  const isPartial = classes_used < models.length / classModels.length;
  return [element("b", metric(macro_auc)), isPartial && element("small", `${classes_used} classes`)];
}

/** That of the model with the most rows. */
function positiveRate(segment, among) {
  const { positive_mass, negative_mass } = tables.metrics;
  const total = (slot) => positive_mass[slot] + negative_mass[slot];
  const slot = among.map((model) => slotOf(segment, model)).reduce((a, b) => (total(b) > total(a) ? b : a));
  return positive_mass[slot] / total(slot);
}

const shareCell = ({ share, reference_share }) => [percent(share), isKnown(reference_share) && element("small", `was ${percent(reference_share)}`)];
const BACK_TEST = "Jeffreys test: too low";

/** A figure of one model that a heat map can show too, marked by the same test. */
function testedColumn(name, model, heading, format, rowAtSlot) {
  const cell = (s) => {
    const [tone, [value, low, high]] = [tables.tones[name][slotOf(s, model)], rowAtSlot(slotOf(s, model))];
    const selector = !isKnown(tone) ? "span.unknown" : !tone ? "span" : name === "change" && tone > 0 ? "b.good" : "b.problem";
    return withInterval(element(selector, (tone > 0 ? "▲ " : tone < 0 ? "▼ " : "") + format(value)), low, high, format);
  };
  return { ...modelColumn(name, model, heading, (slot) => rowAtSlot(slot)[0], format), cell };
}

const modelColumn = (name, model, heading, valueAt, format) => ({
  key: `${name}${model}`,
  heading: () => [modelName(model), element("small", ` ${heading}${settings.weighted ? ", weighted" : ""}`)],
  value: (s) => valueAt(slotOf(s, model)),
  cell: (s) => format(valueAt(slotOf(s, model))),
});

const leadingColumns = [
  {
    key: "name",
    heading: () => "Segment",
    compare: (a, b) => nameOrder(segmentNames[a], segmentNames[b]),
    cell: (s) => [segmentLink(s), " ", ...tagsOf(s)],
  },
  {
    key: "rows",
    heading: () => "Rows",
    value: (s) => tables.segments.rows[s],
    cell: (s) => whole(tables.segments.rows[s]),
    largestFirst: true,
  },
  ...settings.targets.map(([label, among], target) => ({
    key: `positive${target}`,
    heading: () => nameOf((settings.targets.length > 1 ? label : "Positive") + (settings.weighted ? ", by weight" : "")),
    value: (s) => positiveRate(s, among),
    cell: (s) => percent(positiveRate(s, among)),
    largestFirst: true,
  })),
];

const rankingColumns = [
  ...classModels.map((model) => ({
    key: `macro${model}`,
    heading: () => weighted(nameOf(`${settings.classModels[model]}, macro`)),
    value: (s) => meansOf(s, model).macro_auc,
    cell: (s) => macroCell(meansOf(s, model)),
  })),
  ...models.map((model) => ({
    key: `model${model}`,
    heading: () => weighted(modelName(model)),
    value: (s) => standingOf(s, model).value,
    cell: (s) => standingCell(s, model),
  })),
  ...challengers.map((model) => ({
    key: `difference${model}`,
    heading: () => weighted(nameOf(`${settings.models[model]} − ${baselineOf(model)}`)),
    value: (s) => comparisonOf(s, model).difference,
    cell: (s) => differenceCell(s, model),
  })),
];

const calibrationColumns = models
  .filter((model) => isKnown(metricsOf(OVERALL, model).mean_score))
  .flatMap((model) => [
    modelColumn("mean", model, "mean score", (slot) => tables.metrics.mean_score[slot], percent),
    testedColumn("calibration", model, "ratio", times, (slot) => ["", "_low", "_high"].map((end) => tables.metrics[`calibration_ratio${end}`]?.[slot])),
    modelColumn("jeffreys", model, BACK_TEST, (slot) => tables.metrics.calibration_p_value?.[slot] ?? NaN, pValue),
  ]);

const referenceColumns = !tables.stability ? [] : [
  {
    key: "share",
    heading: () => weighted("Share of rows"),
    value: (s) => tables.stability.share[slotOf(s, 0)],
    cell: (s) => shareCell(rowAt(tables.stability, slotOf(s, 0))),
    largestFirst: true,
  },
  ...models.flatMap((model) => [
    testedColumn("change", model, "change in AUC", effect, (slot) => ["change", "low", "high"].map((name) => tables.stability[name][slot])),
    { ...modelColumn("psi", model, "PSI", (slot) => tables.stability.psi[slot], metric), largestFirst: true },
  ]),
];

const UNJUDGED = "Grey italics: the data cannot tell.";
// What the table can show, by the value of its control.
const COLUMN_SETS = new Map(
  [
    ["", PRIMARY, rankingColumns, `${settings.weighted ? "Weighted " : ""}${PRIMARY} with its ${settings.level} interval. A hollow dot marks a small sample. ${UNJUDGED}`],
    ["calibration", "Calibration back-test", calibrationColumns, `The mean score over the positive rate: ▲ predicts too much, ▼ too little. ${UNJUDGED}`],
    ["reference", "Against the reference", referenceColumns, `▲ and ▼ mark a clear change since the reference. ${UNJUDGED}`],
  ]
    .filter(([, , own]) => own.length)
    .map(([key, label, own, caption]) => [key, { label, caption, columns: [...leadingColumns, ...own] }]),
);
// The interval plot stands before the models' own figures.
const PLOT_COLUMN = leadingColumns.length + classModels.length;

/** An axis in tenths over the rows shown. A small sample's wide interval may run off it. */
function intervalAxis(segments) {
  const ends = segments
    .flatMap((segment) => models.map((model) => standingOf(segment, model)))
    .flatMap(({ value, low, high, small }) => (small ? [value] : [value, low, high]))
    .filter(isKnown);
  const from = Math.min(9, Math.floor(10 * ends.reduce((a, b) => Math.min(a, b), 1)));
  const to = Math.max(from + 1, Math.ceil(10 * ends.reduce((a, b) => Math.max(a, b), 0)));
  const stride = to - from > 5 ? 2 : 1;
  const tenths = [];
  for (let tenth = from; tenth <= to; tenth += stride) tenths.push(tenth / 10);
  const position = (auc) => `${100 * Math.max(0, Math.min(1, (10 * auc - from) / (to - from)))}%`;
  return { tenths, position, drawn: modelsToDraw(segments) };
}

function intervalPlot(segment, { tenths, position, drawn }) {
  const lanes = drawn.map((model) => {
    const { value, low, high, small } = standingOf(segment, model);
    return element(
      `div.lane.${colourClass(model)}`,
      isKnown(low) && element("i.bar", { style: `left:${position(low)};right:calc(100% - ${position(high)})` }),
      isKnown(value) && element(small ? "i.dot.hollow" : "i.dot", { style: `left:${position(value)}` }),
    );
  });
  const rules = tenths.map((tenth) => element("i.rule", { style: `left:${position(tenth)}` }));
  return element("td.plot", element("div", { "aria-hidden": true }, rules, lanes));
}
