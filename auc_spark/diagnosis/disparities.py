"""The tests of each row of `disparities`: a protected group against the other rows."""

from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Check, Test
from auc_spark.diagnosis.evidence import Estimate, auc_error, critical_z, of_the_others, rate_gap
from auc_spark.diagnosis.fetch import Rows
from auc_spark.diagnosis.grid import as_floats, slots_of
from auc_spark.diagnosis.run import LEAST_EFFECTIVE_ROWS, OVERALL_ROW, Run
from auc_spark.metrics.columns import Array, concat, ratio, take
from auc_spark.options import Options

# The four-fifths rule of thumb, in either direction.
FOUR_FIFTHS = 0.8
LEAST_GAP = 0.05
# A group that differs from the remaining ones by less than this z only mirrors another's gap.
_APART = 3.0


class GroupGaps:
    def __init__(self, answers: Answers) -> None:
        self.answers, self.run = answers, answers.run
        table = self.run.small_table("disparities")
        self.table = pa.table({}) if table is None else table
        self.slot = np.zeros(0, int)
        if len(self.table):
            self.slot = slots_of(self.table, self.run.segments, self.run.models)
        self.segment, self.model = np.divmod(self.slot, len(self.run.models))

    def __getitem__(self, name: str) -> Array:
        if name not in self.table.column_names:
            return np.full(len(self.slot), np.nan)
        return as_floats(self.table[name])

    def text(self, name: str) -> Array:
        if name not in self.table.column_names:
            return np.full(len(self.slot), None, object)
        return np.array(self.table[name].to_pylist(), object)

    @cached_property
    def is_told(self) -> Array:
        """Two values are one comparison, which is told for the smaller group."""
        run = self.run
        family = run.segmentation[self.segment]
        is_told = np.ones(len(family), bool)
        for pair in np.unique(family[self["judged"] == 0]):
            segments = self.segment[family == pair]
            is_told[family == pair] = segments == segments[run.sizes[segments].argmin()]
        return is_told

    @cached_property
    def at_a_given_threshold(self) -> Array:
        """Any two groups differ at some threshold, so only those that the user gave are judged."""
        rule = self.text("rule")
        return (rule == "threshold") | ((rule == "overall_fpr") & _gave_fpr_targets(self.run))

    @cached_property
    def tests(self) -> dict[str, Test]:
        """For each figure, the gap by row, with an error that allows for a group's thresholds."""
        tpr, fpr, flagged = map(self._rate_gap, ("tpr", "fpr", "flagged_share"))
        passed = -flagged.estimate
        return {
            "scores": self._score_gap(),
            "tpr_gap": Test(tpr.estimate, LEAST_GAP, tpr.enough),
            "fpr_gap": fpr,
            "selection_ratio": flagged,
            "pass_ratio": Test(
                passed, _beyond_four_fifths(passed, 1 - self["other_flagged_share"]), flagged.enough
            ),
        }

    def _rate_gap(self, rate: str) -> Test:
        sizes = self[f"{rate}_size"], self[f"other_{rate}_size"]
        gap = rate_gap(self[rate], sizes[0], self[f"other_{rate}"], sizes[1])
        is_given = self.at_a_given_threshold
        looks = np.bincount(self.slot, is_given)[self.slot] * (1 if rate == "flagged_share" else 2)
        enough = is_given & (np.minimum(*sizes) >= self.run.options.min_class_size)
        return Test(gap.best_of(looks), _beyond_four_fifths(gap, self[f"other_{rate}"]), enough)

    def _score_gap(self) -> Test:
        """BNSP less BPSN: above 0 where the group scores high. The two share no row."""
        run, at = self.run, (self.segment, self.model)
        own = [run.effective(name)[at] for name in ("positives", "negatives")]
        others = [
            run.metrics[name][OVERALL_ROW, self.model] - run.metrics[name][at]
            for name in ("positives", "negatives")
        ]
        bnsp, bpsn = (
            Estimate(self[name], auc_error(self[name], self[f"{name}_se"], *classes))
            for name, classes in (
                ("bnsp_auc", (own[0], others[1])),
                ("bpsn_auc", (others[0], own[1])),
            )
        )
        least_count = max(run.options.min_class_size, LEAST_EFFECTIVE_ROWS)
        enough = run.testable[at] & (np.minimum(*others) >= least_count)
        return Test((bnsp - bpsn).from_sample_of(run.rarer_class[at]), LEAST_GAP, enough)

    def fails(self, figure: str) -> Array:
        test = self.tests[figure]
        check = next(
            each
            for each in self.answers.checks.values()
            if isinstance(each, GroupCheck) and figure in each.figures
        )
        is_clear = np.abs(test.estimate.z) > self.answers.critical(check.name)[self.segment, 0]
        return test.enough & is_clear & (np.abs(test.estimate.size) >= test.least)

    @cached_property
    def verdicts(self) -> Rows:
        z = critical_z((1 - self.run.options.confidence) / 2)
        found = {"slot": self.slot}
        for figure, test in self.tests.items():
            gap = test.estimate
            fails = self.fails(figure)
            holds = test.enough & (np.abs(gap.size) + z * gap.error < test.least)
            sides = {figure: fails}
            if figure == "scores":
                sides = {"bpsn_auc": fails & (gap.size > 0), "bnsp_auc": fails & (gap.size < 0)}
            for name, failing in sides.items():
                found |= {f"{name}_fails": failing, f"{name}_holds": holds}
        return found

    def mirrors(self, figure: str) -> Array:
        """The groups that differ from the other rows only because those hold an unequal group."""
        run, gap, fails = self.run, self.tests[figure].estimate, self.fails(figure) & self.is_told
        keys = np.c_[run.segmentation[self.segment], self.model, np.nan_to_num(self["target"])]
        keys = np.c_[keys, self.text("rule") == "threshold"]
        family = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        order = np.argsort(np.where(fails, np.abs(gap.z), 0))
        direction = np.zeros(len(family))
        direction[family[order]] = np.sign(gap.size[order])
        is_opposite = fails & (np.sign(gap.size) != direction[family])
        # Each group's distance from all rows, on which the groups can be compared.
        rows = run.all_rows[self.segment, self.model]
        rest = 1 - ratio(rows, run.all_rows[OVERALL_ROW, self.model])
        place = Estimate((gap.size * rest)[:, None], (gap.error * rest)[:, None])
        remaining = of_the_others(place, (rows * (is_opposite | ~fails))[:, None], family)
        has_reference = np.isin(self.text("segmentation"), list(run.options.reference_groups))
        return is_opposite & ~has_reference & ~(np.abs((place - remaining).z[:, 0]) > _APART)


def _beyond_four_fifths(gap: Estimate, other_rate: Array) -> Array:
    share = np.where(gap.size > 0, 1 / FOUR_FIFTHS - 1, 1 - FOUR_FIFTHS)
    return np.maximum(share * other_rate, 1e-6)


class GroupCheck(Check):
    """Answers for each group by the clearest of its gaps in some figures."""

    figures: ClassVar[tuple[str, ...]]
    noun = "group"
    two_sided = True
    budget = 0.7

    def applies(self, run: Run) -> bool:
        return bool(run.options.protected)

    def asks(self, run: Run) -> Array:
        return run.of_segmentations([(column,) for column in run.options.protected])

    def test(self, answers: Answers) -> Test:
        rows = answers.shared(self._clearest)
        size, error, least = np.full((3, *answers.run.shape), np.nan)
        for values, name in ((size, "size"), (error, "error"), (least, "least")):
            values.flat[rows["slot"]] = rows[name]
        return Test(Estimate(size, error), least)

    def tell(self, answers: Answers, segment: int, model: int) -> str:
        rows = answers.shared(self._clearest)
        at = np.flatnonzero(rows["slot"] == segment * len(answers.run.models) + model)[0]
        table = answers.shared(GroupGaps).table
        return self.words(
            self.figures[rows["figure"][at]], table.slice(rows["row"][at], 1).to_pylist()[0]
        )

    def words(self, figure: str, row: dict) -> str:
        raise NotImplementedError

    def _clearest(self, answers: Answers) -> Rows:
        """One row and figure for each group: a failing one, or else the nearest to failing."""
        disparities = answers.shared(GroupGaps)
        parts = []
        for number, figure in enumerate(self.figures):
            test, row = disparities.tests[figure], np.arange(len(disparities.slot))
            gap, least = test.estimate, np.broadcast_to(test.least, row.shape)
            reach = (np.abs(gap.size) + 2 * gap.error) / least
            part = {"row": row, "figure": np.full(len(row), number), "slot": disparities.slot}
            part |= {"size": gap.size, "error": gap.error, "least": least}
            part["clarity"] = np.where(disparities.fails(figure), np.abs(gap.z), -1 / reach)
            counts = test.enough & disparities.is_told & ~np.isnan(reach)
            parts.append(take(part, counts & ~disparities.mirrors(figure)))
        rows = concat(parts)
        rows = take(rows, np.argsort(-rows["clarity"], kind="stable"))
        return take(rows, np.unique(rows["slot"], return_index=True)[1])


def gave_thresholds(run: Run) -> bool:
    return bool(run.options.thresholds) or _gave_fpr_targets(run)


def _gave_fpr_targets(run: Run) -> bool:
    return run.options.fpr_targets not in ((), Options().fpr_targets)


def compared_with(row: dict) -> str:
    return row.get("compared_with") or "the other rows"


def at_threshold(row: dict) -> str:
    if row["rule"] == "threshold":
        return f"at the threshold {row['target']:g}"
    return f"at an overall FPR of {100 * row['target']:g}%"
