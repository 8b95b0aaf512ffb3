// Numbers as text. wording.py rounds the same way for the first screen.

const UNDEFINED = "–";
const known = (format) => (value) => (isKnown(value) ? format(value) : UNDEFINED);
const grouping = (options) => new Intl.NumberFormat("en-US", options).format;

const whole = known(grouping({ maximumFractionDigits: 0 }));
const significant = known(grouping({ maximumSignificantDigits: 4 }));
const mass = (value) => (settings.weighted && value < 1000 ? significant(value) : whole(value));
const fixed = (value, digits) => value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
const withSign = (text) => (text.startsWith("-") ? text : `+${text}`);
const metric = known((value) => fixed(value, settings.digits));
const signed = known((value) => withSign(fixed(value, Math.abs(value) < 0.001 ? 5 : 4)));
const effect = known((value) => withSign(metric(value)));
const money = known((value) => (Math.abs(value) < 1000 ? value.toFixed(2) : whole(value)));
const loss = known((value) => value.toPrecision(4));
const precise = known(grouping({ maximumSignificantDigits: 6 }));
const points = known((gap) => withSign(fixed(100 * gap, Math.abs(gap) < 0.001 ? 3 : 2)));
const times = known((value) => `${value.toFixed(2)}×`);
const pValue = known((value) => (value < 0.001 ? "p < 0.001" : `p = ${value.toFixed(3)}`));
const span = (low, high, format) =>
  isKnown(low) ? `${format(low)} to ${format(high)}` : UNDEFINED;
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** One decimal, and more near 0% and 100% so that a rare class does not round away. */
const percent = known((share) => {
  const edge = Number((100 * Math.min(share, 1 - share)).toPrecision(2));
  const digits = edge > 1e-9 && edge < 1 ? Math.min(8, 1 - Math.floor(Math.log10(edge))) : 1;
  return `${(100 * share).toFixed(digits)}%`;
});

/** The decimals of a percentage: three digits in all, and as many more as tell it from its neighbours. */
function rateDigits(share, neighbours = []) {
  const text = (value, digits) => (100 * value).toFixed(digits);
  const others = [0, 1, ...neighbours].filter((other) => Math.abs(other - share) > 1e-13);
  let digits = share > 0 ? Math.max(1, 2 - Math.floor(Math.log10(100 * share))) : 1;
  while (digits < 12 && others.some((other) => text(other, digits) === text(share, digits))) digits++;
  return digits;
}

const rate = (share, digits = rateDigits(share)) => (isKnown(share) ? `${(100 * share).toFixed(digits)}%` : UNDEFINED);

/** A rate that the user chose, without added zeros. */
const chosenRate = (share) => `${Number((100 * share).toPrecision(10))}%`;

/** What stands before a threshold. */
const flagsWhen = (model) => (settings.ratings.length ? "rating is" : `score ${settings.lowerIsPositive[model] ? "≤" : "≥"}`);
