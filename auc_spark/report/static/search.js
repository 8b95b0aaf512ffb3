// Finds segments by name, whatever the case, the accents and the kind of apostrophe or dash.

// Letters that Unicode does not take apart into a plain one and an accent.
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };
const folded = (text) =>
  text
    .replace(/['"`´ʻʼ′‘’“”]/g, "")
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[ßæœøłđı]/g, (letter) => PLAIN_LETTERS[letter]);

/** A slice has no values, so its whole condition counts as one. */
function searchTermsOf(name, segment) {
  const pairs = (tables.segments.values[segment] ?? []).map((pair) => pair.map((text) => folded(`${text}`)));
  const values = pairs.length ? pluck(pairs, 1) : [folded(name)];
  return { name: folded(name), columns: pluck(pairs, 0), values, wholes: [...values, ...pairs.map((pair) => pair.join("="))] };
}
let searchTerms;

/** Part of a column's name counts only if no value has the word: `CO` is Colombia, not every `country`. */
function matcherOf(word) {
  const inValues = ({ values }) => values.some((value) => value.includes(word));
  if (word.includes("=") || !searchTerms.slice(1).some(inValues)) return ({ name }) => name.includes(word);
  return (terms) => inValues(terms) || terms.columns.includes(word);
}

/** 0 for the very name, then for whole values, and last for words that are only parts of some. */
function distance({ name, columns, wholes }, query, words) {
  if (name === query) return 0;
  if (wholes.includes(query)) return columns.length;
  return 1000 * (1 + words.filter((word) => !wholes.includes(word)).length);
}

/** The segments whose names have every word, the nearest match first. */
function searched(segments, text) {
  const query = folded(text).trim();
  if (!query) return segments;
  searchTerms ??= segmentNames.map(searchTermsOf);
  const words = query.split(/,?\s+/);
  const matchers = words.map(matcherOf);
  const found = segments.filter((segment) => matchers.every((matches) => matches(searchTerms[segment])));
  const distances = new Map(found.map((segment) => [segment, distance(searchTerms[segment], query, words)]));
  return found.sort((a, b) => distances.get(a) - distances.get(b));
}
