// Numbers as text. wording.py rounds the same way for the first screen.

const UNDEFINED = "–";
const known = (format) => (value) => (Number.isNaN(value) ? UNDEFINED : format(value));
const grouping = (options) => new Intl.NumberFormat("en-US", options).format;

const whole = known(grouping({ maximumFractionDigits: 0 }));
const significant = known(grouping({ maximumSignificantDigits: 4 }));
const mass = (value) => (settings.weighted && value < 1000 ? significant(value) : whole(value));
const metric = known((value) => value.toFixed(settings.digits));
const signed = known((value) => (value < 0 ? "" : "+") + value.toFixed(Math.abs(value) < 0.001 ? 5 : 4));
const times = known((value) => `${value.toFixed(2)}×`);
const pValue = known((value) => (value < 0.001 ? "p < 0.001" : `p = ${value.toFixed(3)}`));
const span = (low, high, format) =>
  Number.isNaN(low) ? UNDEFINED : `${format(low)} to ${format(high)}`;

/** One decimal, and more near 0% and 100% so that a rare class does not round away. */
const percent = known((share) => {
  const edge = Number((100 * Math.min(share, 1 - share)).toPrecision(2));
  const digits = edge > 1e-9 && edge < 1 ? Math.min(8, 1 - Math.floor(Math.log10(edge))) : 1;
  return `${(100 * share).toFixed(digits)}%`;
});

/** A rate that the user chose, without added zeros. */
const chosenRate = (share) => `${Number((100 * share).toPrecision(10))}%`;

/** With all its digits: a rounded threshold would flag other rows. */
const score = known(String);

const flagsWhen = (model) => (settings.lowerIsPositive.includes(settings.models[model]) ? "≤" : "≥");
