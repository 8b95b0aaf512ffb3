// Finds segments by name, whatever the case and the accents.

// Letters that Unicode does not take apart into a plain one and an accent.
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };
const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[ßæœøłđı]/g, (letter) => PLAIN_LETTERS[letter]);
const searchable = segmentNames.map(folded);

/** 0 for the very name, then for whole values, and last for words that are only parts of some. */
function distance(segment, query, words) {
  if (searchable[segment] === query) return 0;
  const pairs = tables.segments.values[segment] ?? [];
  const wholes = pairs.flatMap(([column, value]) => [`${value}`, `${column}=${value}`]).map(folded);
  if (wholes.includes(query)) return pairs.length;
  return 1000 * (1 + words.filter((word) => !wholes.includes(word.replace(/,$/, ""))).length);
}

/** The segments whose names have every word, the nearest match first. */
function searched(segments, text) {
  const query = folded(text).trim();
  if (!query) return segments;
  const words = query.split(/\s+/);
  const found = segments.filter((segment) => words.every((word) => searchable[segment].includes(word)));
  const distances = new Map(found.map((segment) => [segment, distance(segment, query, words)]));
  return found.sort((a, b) => distances.get(a) - distances.get(b));
}
