// The rows that only a challenger, or only its baseline, flags in the chosen segment.

function drawSwaps(segment) {
  const rows = challengers.flatMap((model) => rowsOf(tables.swaps, segment, model).map((row) => ({ ...row, model })));
  const count = (name) => (row) => [
    mass(row[name]),
    isKnown(row[`amount_${name}`]) && element("small", `amount ${money(row[`amount_${name}`])}`),
  ];
  const rule = (row) =>
    ruleOf(row).name === "threshold"
      ? ["Your thresholds ", score(row.threshold), " and ", score(row.baseline_threshold)]
      : ruleLabel(row);
  byId("detail-swaps").hidden = !rows.length;
  fillTable(byId("swaps-table"), rows, [
    ["Model", (row) => [modelName(row.model), element("small", "against ", nameOf(baselineOf(row.model)))]],
    ["Rule", rule],
    ["Among", (row) => (row.is_positive ? "positives" : "negatives")],
    ["Both flag", count("both")],
    ["Only the model", count("only_model")],
    ["Only the baseline", count("only_baseline")],
    ["Neither", count("neither")],
    ["Net, in points", (row) => element("b", points(row.difference))],
    ["McNemar", (row) => pValue(row.p_value)],
  ]);
}
