// Works out the formulas of charts/formula.py. A value is one figure, or an array of them.

const itemWise = (operation) => (left, right) => {
  const item = (value, index) => (Array.isArray(value) ? value[index] : value);
  const array = [left, right].find(Array.isArray);
  return array?.map((_, index) => operation(item(left, index), item(right, index))) ?? operation(left, right);
};

const OPERATIONS = {
  "+": itemWise((a, b) => a + b),
  "-": itemWise((a, b) => a - b),
  "*": itemWise((a, b) => a * b),
  "/": itemWise((a, b) => a / b),
  "**": itemWise((a, b) => a ** b),
  above_zero: (values) => values.map((value) => (value > 0 ? value : NaN)),
  outline: (there, back) => [...there, ...[...back].reverse()],
  pick: (choices, places) => places.map((place) => choices[place]),
  backfill: (values) => values.map((value, index) => (Number.isNaN(value) ? values[index + 1] : value)),
};

/** The template, with each formula in it replaced by its value. `valueOf` gives a column's. */
function workedOut(template, valueOf) {
  if (template === null || typeof template !== "object") return template;
  if (Array.isArray(template)) return template.map((item) => workedOut(item, valueOf));
  if ("column" in template) return valueOf(template.column);
  if ("operation" in template) return OPERATIONS[template.operation](...workedOut(template.of, valueOf));
  return Object.fromEntries(Object.entries(template).map(([key, value]) => [key, workedOut(value, valueOf)]));
}
