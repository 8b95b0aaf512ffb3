// Unpacks what packing.py packed. A segment is its place in the list; the overall one is 0.

const OVERALL = 0;
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const settings = embedded("settings");
const models = settings.models.map((_, model) => model);
const challengers = models.filter((model) => settings.baselines[model] !== null);
const baselineOf = (model) => settings.models[settings.baselines[model]];
// With several classes, `models` has each class of each of these: class after class.
const classModels = settings.classModels.map((_, model) => model);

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
// The flagged ones as they come, and then the rest by size.
const importance = (segment) => (segment <= settings.flagged ? 0 : 1 / (1 + tables.segments.rows[segment]));
const parts = [...segmentNames.keys()].slice(1).sort((a, b) => importance(a) - importance(b));

const slotOf = (segment, model) => segment * models.length + model;
const rowAt = (table, index) =>
  Object.fromEntries(Object.entries(table).map(([name, column]) => [name, column[index]]));
const metricsOf = (segment, model) => rowAt(tables.metrics, slotOf(segment, model));
const pluck = (rows, name) => rows.map((row) => row[name]);
const isKnown = (value) => value !== undefined && !Number.isNaN(value);

// A check's answers, as payload.py codes them. 0 is where it was not asked.
const [CANNOT_TELL, HOLDS, FAILS] = [1, 2, 3];

const { primary } = settings;
const PRIMARY = primary.toUpperCase();

/** The primary metric, with its interval. */
function standingOf(segment, model) {
  const [value, low, high] = ["", "_low", "_high"].map(
    (end) => tables.metrics[primary + end]?.[slotOf(segment, model)] ?? NaN,
  );
  return { value, low, high, small: Boolean(tables.metrics.small_sample[slotOf(segment, model)]) };
}

const comparisonOf = (segment, model, name = primary) =>
  rowAt(tables[`${name}_comparisons`], slotOf(segment, model));

const meansOf = (segment, model) => rowAt(tables.multiclass, segment * classModels.length + model);

/** The rows of a table that is sorted by slot. */
function rowsOf(table, segment, model) {
  const slot = slotOf(segment, model);
  const rows = [];
  for (let i = table.slot.indexOf(slot); i >= 0 && table.slot[i] === slot; i++) {
    rows.push(rowAt(table, i));
  }
  return rows;
}

const allRowsOf = (table) => Array.from(Object.values(table)[0], (_, index) => rowAt(table, index));

function groupedBy(rows, name) {
  const groups = new Map(rows.map((row) => [row[name], []]));
  for (const row of rows) groups.get(row[name]).push(row);
  return groups;
}

/** Whether a flag is raised for one of the models. */
function hasFlag(segment, name, among = models) {
  const bit = settings.flags.findIndex((flag) => flag.name === name);
  return among.some((model) => Math.floor(tables.metrics.flags[slotOf(segment, model)] / 2 ** bit) % 2);
}

/** The tags of a segment, as [text, tone]. */
function flagsOf(segment) {
  const slots = models.map((model) => slotOf(segment, model));
  const { small_sample, auc, undefined_reason } = tables.metrics;
  const reasons = new Set(slots.map((slot) => undefined_reason[slot]));
  const whose = reasons.size === 1 ? "" : classModels.length ? " for a class" : " for a model";
  return [
    ...settings.flags.filter(({ name }) => hasFlag(segment, name)).map(({ name, tone }) => [name, tone]),
    tables.segments.absent[segment] && ["not in this run", "note"],
    slots.some((slot) => small_sample[slot] && isKnown(auc[slot])) && ["small sample", "unknown"],
    ...[...reasons].map((reason) => reason && [reason + whose, "unknown"]),
  ].filter(Boolean);
}
