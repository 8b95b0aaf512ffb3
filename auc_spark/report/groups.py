"""The rows of `disparities` that the page holds, with each figure's answer."""

import numpy as np
import pyarrow as pa

from auc_spark.diagnosis import Diagnosis
from auc_spark.diagnosis.disparities import GroupGaps
from auc_spark.diagnosis.grid import as_floats, places_of
from auc_spark.report.charts import rules
from auc_spark.report.packing import Columns
from auc_spark.report.payload import answer_codes
from auc_spark.report.selection import Selection

JUDGED = ("bpsn_auc", "bnsp_auc", "selection_ratio", "pass_ratio", "tpr_gap", "fpr_gap")
MOST_ROWS = 20_000


def group_rows(diagnosis: Diagnosis, selection: Selection) -> Columns:
    run = diagnosis.run
    table = run.small_table("disparities")
    if table is None or not len(table):
        return {"slot": np.zeros(0)}
    answers = diagnosis.groups
    segment, model = np.divmod(answers["slot"], len(run.models))
    names = [name + end for name in ("auc", *JUDGED) for end in ("", "_low", "_high")]
    present = [name for name in (*names, "target") if name in table.column_names]
    rows = {name: as_floats(table[name]) for name in present}
    rows["slot"] = selection.places[segment] * len(run.models) + model
    rows["rule"] = places_of(table["rule"].cast(pa.string()), rules.NAMES)
    for name in JUDGED:
        rows[f"{name}_answer"] = answer_codes(answers[f"{name}_fails"], answers[f"{name}_holds"])
    is_shown = (rows["slot"] >= 0) & diagnosis.answers.shared(GroupGaps).is_told
    order = np.lexsort((np.nan_to_num(rows["target"]), rows["rule"], rows["slot"]))
    kept = order[is_shown[order]][:MOST_ROWS]
    shown: dict[str, np.ndarray | list] = {name: column[kept] for name, column in rows.items()}
    if "compared_with" in table.column_names:
        shown["compared_with"] = table["compared_with"].take(kept).to_pylist()
    return shown
