// What every check answers in the chosen segment, model by model.

const ANSWERS = { [FAILS]: ["b.problem", "✕ fails"], [HOLDS]: ["span.good", "✓ holds"], [CANNOT_TELL]: ["span.unknown", "cannot tell"] };

function drawChecks(segment) {
  const answerOf = (name, model) => ANSWERS[tables.answers[name][slotOf(segment, model)]];
  const asked = settings.checks
    .map(([name, question], check) => ({ name, question, check }))
    .filter(({ name }) => models.some((model) => answerOf(name, model)));
  const cell = (model) => ({ name, check }) => {
    const reason = rowsOf(tables.reasons, segment, model).find((row) => row.check === check);
    return answerOf(name, model) && [element(...answerOf(name, model)), reason && element("small", nameOf(reason.words))];
  };
  fillTable(byId("checks-table"), asked, [
    ["A check fails where the answer is yes", ({ question }) => question],
    ...models.map((model) => [modelName(model), cell(model)]),
  ]);
  const answers = asked.flatMap(({ name }) => models.map((model) => answerOf(name, model)));
  const [fails, holds, unknown] = [FAILS, HOLDS, CANNOT_TELL].map((code) => whole(answers.filter((answer) => answer === ANSWERS[code]).length));
  byId("checks-tally").textContent = `${fails} fail, ${holds} hold, ${unknown} cannot tell`;
  byId("checks").hidden = !asked.length;
}
