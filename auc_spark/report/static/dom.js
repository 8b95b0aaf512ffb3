// Builds elements. Text always enters as a text node, so a name can never become markup.

const byId = (id) => document.getElementById(id);

/** element("td.number", { title }, ...children); the attributes are optional. */
function element(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...content.flat().filter((child) => child !== false && child !== null && child !== undefined));
  return node;
}

const colourClass = (model) => `m${model}`;
const nameOf = (text) => element("span.name", text);
const modelName = (model) =>
  element(`span.model.${colourClass(model)}`, nameOf(settings.models[model]));
const tagsOf = (segment) => flagsOf(segment).map(([text, tone]) => element(`span.tag.${tone}`, text));

/** With a `model`, the link opens on that model; with `at`, in that section. */
function segmentLink(segment, { selector = "a.name", content = segmentNames[segment], model, at } = {}) {
  const view = { segment: segmentNames[segment], model: models.length > 1 && settings.models[model], at };
  return element(selector, { href: addressOf(view) }, content);
}

/** Marks a heading whose figure is weighted. */
const weighted = (heading) => [heading, settings.weighted && element("small", " weighted")];

/** With all its digits, as a rounded threshold would flag other rows. A click selects it whole. */
const exact = (value) => (isKnown(value) ? element("span.score", String(value)) : UNDEFINED);
/** A rating's score is its place in the list. */
const score = (value) => exact(settings.ratings[value] ?? value);

/** Ratings are spelled out, since "BB or more" could be read either way. */
function flaggedScores(threshold, model) {
  const last = settings.lowerIsPositive[model] ? settings.ratings[0] : settings.ratings.at(-1);
  return [score(threshold), last !== undefined && last !== settings.ratings[threshold] && ` to ${last}`];
}

/** A figure, with its interval in small print below it. */
const withInterval = (figure, low, high, format) => [
  figure,
  isKnown(low) && element("small", `${format(low)}${/^[+-]/.test(format(low)) ? " to " : "–"}${format(high)}`),
];

// In pixels on A4: the room beside a table's names, a digit, and the padding of a cell.
const ON_PAPER = { room: 575, digit: 5.7, padding: 8 };

/** A table that is too wide is printed as a block for each row. It cannot be measured in time. */
function fitToPaper(table) {
  const texts = (node) => (node.nodeType === Node.TEXT_NODE ? [node.data] : [...node.childNodes].flatMap(texts));
  const longestWord = (cell) => Math.max(4, ...texts(cell).flatMap((text) => text.split(/[\s–]/)).map((word) => word.length));
  const digits = (cell) => (cell.matches(".plot") ? 17 : longestWord(cell) + (cell.querySelector(".model") ? 3 : 1));
  const widest = [];
  for (const cell of table.querySelectorAll("tr > :not(:first-child)")) {
    widest[cell.cellIndex] = Math.max(widest[cell.cellIndex] ?? 0, digits(cell));
  }
  const width = widest.reduce((sum, count) => sum + ON_PAPER.padding + ON_PAPER.digit * count, 0);
  table.classList.toggle("wide", width > ON_PAPER.room);
}

/** A row of a table. Its cells know their headings, for when they are printed apart from them. */
function tableRow(cells, headings) {
  const labelled = (cell, index) => element("td", { "data-label": headings[index + 1] }, cell);
  return element("tr", element("th", { scope: "row" }, cells[0]), cells.slice(1).map(labelled));
}

/** Fills a table from its rows and from columns given as [heading, row => content], or false. */
function fillTable(table, rows, given) {
  const columns = given.filter(Boolean);
  const headings = columns.map(([heading]) => element("th", { scope: "col" }, heading));
  const labels = pluck(headings, "textContent");
  table.replaceChildren(
    element("thead", element("tr", headings)),
    element("tbody", rows.map((row) => tableRow(columns.map(([, content]) => content(row)), labels))),
  );
}

// Whether the page is being laid out for print.
const paper = { isOn: false };
