"""At each shared threshold, the rows that the challenger, the baseline, both or neither flag."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from auc_spark.analyzers.analyzer import Curves, Setting, Summary
from auc_spark.analyzers.declaration import Basis, Column, Kind, declare
from auc_spark.analyzers.rereading import Known, Rereading
from auc_spark.analyzers.rules import Rules
from auc_spark.errors import OptionError
from auc_spark.metrics import mcnemar
from auc_spark.metrics.columns import Array, Columns, concat, only, ratio, take, without
from auc_spark.metrics.groups import total_by
from auc_spark.metrics.keys import NO_SCORE
from auc_spark.plan.chunks import NO_UNIT, POSITIVE, Chunk, mass_of
from auc_spark.plan.rankings import Pair, Rankings

# A row's cell is 1 if the model flags it, plus 2 if the baseline does, plus 4 if it is positive.
_FLAGGED_BY = ("neither", "only_model", "only_baseline", "both")
_CELLS = 8


class _Thresholds(NamedTuple):
    """Those of all shared rules side by side, with a row for each ranking."""

    rules: Array
    targets: Array
    keys: Array

    def shared_by(self, pair: Pair) -> Array:
        """The numbers of those that both models have."""
        return np.flatnonzero((self.keys[list(pair)] != NO_SCORE).all(axis=0))


class Swaps(Rereading):
    table = "swaps"
    own_keys = ("rule", "target", "outcome")
    option = "swaps"

    def columns(self) -> list[Column]:
        names = " ".join(reversed(_FLAGGED_BY))
        amounts = " ".join(f"amount_{name}" for name in names.split())
        return [
            *declare("baseline rule", Kind.TEXT),
            Column("target"),
            Column("outcome", Kind.TEXT),
            *declare("threshold", Kind.SCORE),
            Column("baseline_threshold"),
            *declare(names, Kind.MASS, basis=Basis.NOTHING),
            *declare(amounts, Kind.WEIGHTED, basis=Basis.NOTHING, option="amount"),
            Column("difference", label="Difference in the share flagged", prefix=""),
            Column("p_value"),
        ]

    def prepare(self, setting: Setting) -> None:
        self._rules = Rules(self.options, setting.weight_scale)
        for pair in setting.rankings.pairs:
            models = [setting.rankings.each[side].model for side in pair]
            ours, theirs = (len(self.options.thresholds_of(model)) for model in models)
            if ours and ours != theirs:
                raise OptionError(
                    "`swaps` holds a model's `thresholds` against its baseline's, one by one, so "
                    f"give {models[0]!r} and {models[1]!r} equally many."
                )

    def of_overall(self, overall: Curves) -> Columns:
        return self._rules.of_overall(overall)

    def of_chunk(self, chunk: Chunk, known: Known) -> Columns:
        thresholds = self._thresholds(known.rankings, known.overall)
        pairs = known.rankings.own_pairs
        parts = [part for pair in pairs for part in self._of_pair(chunk, pair, thresholds, known)]
        return concat(parts) if parts else {}

    def _of_pair(
        self, chunk: Chunk, pair: Pair, thresholds: _Thresholds, known: Known
    ) -> Iterator[Columns]:
        sides, numbers = [known.rankings.each[side] for side in pair], thresholds.shared_by(pair)
        if not len(numbers):
            return
        ours, theirs = thresholds.keys[list(pair)]
        our_keys, their_keys = (chunk.keys[side] for side in sides)
        outcome = np.maximum(*(chunk.outcomes[side] for side in sides))
        rows = without(chunk.rows, "class") | {"cell": (outcome == POSITIVE) * np.uint8(4)}
        # Most rows are flagged at no threshold, and one count of them serves for all.
        is_near = (our_keys <= ours[numbers].max()) | (their_keys <= theirs[numbers].max())
        is_used = outcome <= POSITIVE
        near = np.flatnonzero(is_near & is_used)
        never_flagged = list(_cell_sums(take(rows, ~is_near & is_used), pair, known))
        rows, our_keys, their_keys = take(rows, near), our_keys[near], their_keys[near]
        for number in numbers:
            flags = (our_keys <= ours[number]) + np.uint8(2) * (their_keys <= theirs[number])
            flagged = rows | {"cell": rows["cell"] + flags}
            parts = [*never_flagged, *_cell_sums(flagged, pair, known)]
            if "unit" in rows and thresholds.rules[number] == "threshold":
                parts += _unit_sums(flagged, pair, known)
            for part in parts:
                yield part | {"cell": part["cell"].astype(np.int64) + number * _CELLS}

    def combined(self, stacked: Columns, have_met: bool) -> Columns:
        state = total_by(stacked, "series", "cell", "route")
        if have_met and "net" in state:
            state["squares"] = state["squares"] + state.pop("net") ** 2
            return total_by(state | {"route": state["series"]}, "series", "cell", "route")
        return state

    def summary_rows(self, summary: Summary) -> dict[str, Any]:
        state, rankings = summary.reread.get(self.name), summary.rankings
        if not state:
            return {}
        thresholds = self._thresholds(rankings, summary.overall[self.name])
        series, number, is_negative, sums = _by_table_row(state, len(thresholds.rules))
        ranking = rankings.ranking_of(series)
        baselines = np.zeros(len(rankings), int)
        for pair in rankings.own_pairs:
            baselines[pair.challenger] = pair.baseline
        baseline = baselines[ranking]
        rows = dict(zip(_FLAGGED_BY, sums["mass"].T, strict=True))
        for name, amounts in zip(_FLAGGED_BY, sums.get("amount", np.empty(0)).T, strict=False):
            rows[f"amount_{name}"] = amounts
        ours, theirs = rows["only_model"], rows["only_baseline"]
        if "squares" in sums:
            p_value = mcnemar.normal(ours - theirs, sums["squares"].sum(axis=1))
        else:
            p_value = mcnemar.exact(ours, theirs)
        # A threshold that was chosen on these very rows makes the test reject too often.
        is_given = thresholds.rules[number] == "threshold"
        return rows | {
            "series": series,
            "baseline": rankings.keys_of(baseline, summary.names)["model"],
            "rule": thresholds.rules[number],
            "target": thresholds.targets[ranking, number],
            "outcome": np.array(["positive", "negative"], object)[is_negative],
            "threshold": thresholds.keys[ranking, number],
            "baseline_threshold": rankings.scores(thresholds.keys[baseline, number], baseline),
            "difference": ratio(ours - theirs, sums["mass"].sum(axis=1)),
            "p_value": np.where(is_given & ~self._pools_folds(series, summary), p_value, np.nan),
        }

    def _pools_folds(self, series: Array, summary: Summary) -> Array:
        """Stacked seeds hold each row several times, which the test would take for more rows."""
        fold = self.options.fold
        pools = np.array([fold is not None and fold not in cross for cross in self.options.crosses])
        return summary.segmentations.spread(pools)[summary.rankings.segment_of(series)]

    def _thresholds(self, rankings: Rankings, overall: Columns) -> _Thresholds:
        shared = self._rules.shared(rankings, overall)
        rules = [each.rule for each in shared for _ in range(each.keys.shape[1])]
        targets = np.hstack([each.targets for each in shared])
        return _Thresholds(np.array(rules, object), targets, np.hstack([s.keys for s in shared]))


def _cell_sums(rows: Columns, pair: Pair, known: Known) -> Iterator[Columns]:
    """The `mass` and `amount` in each series and cell, and the `squares` that the test needs."""
    mass = mass_of(rows)
    values = {"mass": mass}
    if "amount" in rows:
        values["amount"] = rows["amount"] if mass is None else rows["amount"] * mass
    if "weight" in rows or "unit" in rows:
        stands_alone = rows["unit"] == NO_UNIT if "unit" in rows else True
        is_swapped = _net(rows["cell"]) != 0
        squares = rows.get("count", 1.0) * rows.get("weight", 1.0) ** 2
        values["squares"] = squares * (stands_alone & is_swapped)
    for fine in set(known.segmentations.finest):
        codes = rows["cell"].astype(np.intp)
        if fine:
            codes += rows[f"segment_{fine}"].astype(np.intp) * _CELLS
        sums = {name: np.bincount(codes, column).astype(float) for name, column in values.items()}
        used = np.flatnonzero(sums["mass"])
        for segments in known.segmentations.containing(fine, used // _CELLS):
            series = known.rankings.series(segments, pair.challenger)
            yield {"series": series, "cell": used % _CELLS, "route": series} | take(sums, used)


def _unit_sums(rows: Columns, pair: Pair, known: Known) -> Iterator[Columns]:
    """For each unit and outcome, the `net` mass that the model flags beyond the baseline."""
    rows = take(rows, (_net(rows["cell"]) != 0) & (rows["unit"] != NO_UNIT))
    mass = mass_of(rows)
    net = _net(rows["cell"]) * (1.0 if mass is None else mass.astype(float))
    sums = {"cell": rows["cell"] & 4, "route": rows["unit"].astype(np.int64), "net": net}
    for fine in set(known.segmentations.finest):
        codes = rows[f"segment_{fine}"] if fine else np.zeros(len(net), int)
        for segments in known.segmentations.containing(fine, codes):
            yield {"series": known.rankings.series(segments, pair.challenger)} | sums


def _net(cells: Array) -> Array:
    """1 where only the model flags a row, and -1 where only the baseline does."""
    return np.array([0, 1, -1, 0] * 2, np.int8).take(cells)


def _by_table_row(state: Columns, thresholds: int) -> tuple[Array, Array, Array, Columns]:
    """Each row's series, threshold and whether it is of negatives, and its sums by who flags."""
    number, cell = np.divmod(state["cell"].astype(np.int64), _CELLS)
    points, point = np.unique(state["series"] * thresholds + number, return_inverse=True)
    sums = {}
    for name, values in only(state, "mass", "amount", "squares").items():
        by_cell = np.bincount(point * _CELLS + cell, values, len(points) * _CELLS)
        sums[name] = by_cell.reshape(-1, 2, len(_FLAGGED_BY))[:, ::-1].reshape(-1, len(_FLAGGED_BY))
    series, number = np.divmod(points.repeat(2), thresholds)
    return series, number, np.tile([0, 1], len(points)), sums
