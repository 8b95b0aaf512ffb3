// Every failure of the gates. There may be thousands, so they are drawn only when asked for.

const failures = allRowsOf(tables.failures);
const failuresBySegment = groupedBy(failures, "segment");
const failuresOf = (segment) => failuresBySegment.get(segmentNames[segment]) ?? [];

function drawFailures() {
  const table = byId("failures-table");
  if (!table || table.rows.length) return;
  const where = ({ segment, model }) =>
    segmentByName.has(segment) ? segmentLink(segmentByName.get(segment), { model: settings.models.indexOf(model) }) : nameOf(segment);
  fillTable(table, failures, [
    ["Gate", ({ gate }) => nameOf(settings.gates[gate].name)],
    ["Model", ({ model }) => nameOf(model)],
    ["Segment", where],
    ["Figure", ({ value }) => element("b", precise(value))],
    ["Limit", ({ gate }) => precise(settings.gates[gate].limit ?? NaN)],
    ["Cause", ({ cause }) => nameOf(cause)],
  ]);
}

function startFailures() {
  byId("failures")?.addEventListener("toggle", drawFailures);
}
