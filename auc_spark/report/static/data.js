// Unpacks what payload.py embeds. A segment is its place in the list; the overall one is 0.

const OVERALL = 0;
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const settings = embedded("settings");
const models = settings.models.map((_, model) => model);
const challengers =
  settings.baseline === null ? [] : models.filter((m) => settings.models[m] !== settings.baseline);

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
}

async function unpackColumn({ json, doubles }) {
  if (json !== undefined) return (await inflate(json)).json();
  const planes = new Uint8Array(await (await inflate(doubles)).arrayBuffer());
  const bytes = new Uint8Array(planes.length);
  const count = planes.length / 8;
  for (let plane = 0; plane < 8; plane++) {
    for (let i = 0; i < count; i++) bytes[8 * i + plane] = planes[plane * count + i];
  }
  return new Float64Array(bytes.buffer);
}

async function mapValues(object, convert) {
  const entries = Object.entries(object).map(async ([key, value]) => [key, await convert(value)]);
  return Object.fromEntries(await Promise.all(entries));
}

const tables = await mapValues(embedded("tables"), (table) => mapValues(table, unpackColumn));
const segmentNames = tables.segments.name;
const segmentByName = new Map(segmentNames.map((name, segment) => [name, segment]));
const parts = segmentNames.map((_, segment) => segment).slice(1);

const slotOf = (segment, model) => segment * models.length + model;
const rowAt = (table, index) =>
  Object.fromEntries(Object.entries(table).map(([name, column]) => [name, column[index]]));
const metricsOf = (segment, model) => rowAt(tables.metrics, slotOf(segment, model));
const comparisonOf = (segment, model) => rowAt(tables.comparisons, slotOf(segment, model));

/** The rows of a table that is sorted by slot. */
function rowsOf(table, segment, model) {
  const slot = slotOf(segment, model);
  const rows = [];
  for (let i = table.slot.indexOf(slot); i >= 0 && table.slot[i] === slot; i++) {
    rows.push(rowAt(table, i));
  }
  return rows;
}

/** The mass of each class, which confusion counts add up to. */
function totalsOf(segment, model) {
  const metrics = metricsOf(segment, model);
  return {
    positives: metrics.positive_weight ?? metrics.positives,
    negatives: metrics.negative_weight ?? metrics.negatives,
  };
}

/** A row with `tp` and `fp`, completed with the rest of its confusion matrix and its rates. */
function withRates(row, { positives, negatives }) {
  const flagged = row.tp + row.fp;
  const precision = row.tp / flagged;
  return {
    ...row,
    fn: rest(positives, row.tp),
    tn: rest(negatives, row.fp),
    tpr: row.tp / positives,
    fpr: row.fp / negatives,
    precision,
    share: flagged / (positives + negatives),
    lift: (precision * (positives + negatives)) / positives,
  };
}

// Sums of weights differ in their last bits, which must not show as a tiny count.
const rest = (total, part) => (settings.weighted && total - part < 1e-12 * total ? 0 : total - part);

/** The tags of a segment, as [text, tone]. */
function flagsOf(segment) {
  const any = (test) => models.some((model) => test(slotOf(segment, model)));
  const { inverted, weak, worse, small_sample, auc, undefined_reason } = tables.metrics;
  const reasons = new Set(models.map((model) => undefined_reason[slotOf(segment, model)]));
  const whose = reasons.size > 1 ? " for a model" : "";
  const gravest = [
    any((slot) => inverted[slot]) && ["inverted", "problem"],
    any((slot) => weak[slot]) && ["weak", "warning"],
    any((slot) => worse[slot]) && ["worse", "warning"],
  ].find(Boolean);
  return [
    gravest,
    tables.segments.failed_gate[segment] && ["failed a gate", "problem"],
    any((slot) => small_sample[slot] && !Number.isNaN(auc[slot])) && ["small sample", "note"],
    ...[...reasons].map((reason) => reason && [reason + whose, "note"]),
  ].filter(Boolean);
}
