// Builds elements. Text always enters as a text node, so a name can never become markup.

const byId = (id) => document.getElementById(id);

/** element("td.number", { title }, ...children); the attributes are optional. */
function element(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...content.flat().filter((child) => child !== false && child !== null));
  return node;
}

const COLOURS = 8;
const colourClass = (model) => `m${model % COLOURS}`;
const nameOf = (text) => element("span.name", text);
const modelName = (model) =>
  element(`span.model.${colourClass(model)}`, nameOf(settings.models[model]));
const tagsOf = (segment) => flagsOf(segment).map(([text, tone]) => element(`span.tag.${tone}`, text));

const SEGMENT_LINK = "#segment=";
const linkTo = (segment) => SEGMENT_LINK + encodeURIComponent(segmentNames[segment]);

/** Fills a table from its rows and from columns given as [heading, row => content]. */
function fillTable(table, rows, columns) {
  const cell = (row, [, content], index) =>
    index ? element("td", content(row)) : element("th", { scope: "row" }, content(row));
  table.replaceChildren(
    element("thead", element("tr", columns.map(([heading]) => element("th", { scope: "col" }, heading)))),
    element("tbody", rows.map((row) => element("tr", columns.map((column, i) => cell(row, column, i))))),
  );
}
