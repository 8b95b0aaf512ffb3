"""Turns the source's rows into chunks: NumPy columns of bounded size, with scores as keys."""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs.labels import Labels
from auc_spark.inputs.periods import ticks_in
from auc_spark.metrics.columns import Array, Columns, narrow
from auc_spark.metrics.keys import NO_SCORE, to_keys
from auc_spark.options import Options
from auc_spark.plan import segments
from auc_spark.plan.profile import Profile, check_limits, check_total
from auc_spark.plan.rankings import Ranking, own_rankings, shared_rankings
from auc_spark.plan.sizes import Sizes

# What becomes of a row in a ranking. If several of these apply, the last one counts.
OUTCOMES = (
    *("negatives", "positives", "zero_weight", "missing_score", "unscored_positives"),
    *("missing_label", "immature", "absent"),
)
NEGATIVE, POSITIVE, ZERO_WEIGHT, MISSING_SCORE, UNSCORED_POSITIVE = range(5)
MISSING_LABEL, IMMATURE, ABSENT = range(5, 8)
# Stands for a missing unit. It is an arbitrary number that no real key is likely to equal.
NO_UNIT = 0x7A6B_5C4D_3E2F_1A0B
_CHUNK_BYTES = 2**27
# Without the option `count`, a runtime may hand over equal rows as one, with their number in this.
COPIES = "copies"


@dataclass(frozen=True)
class Chunk:
    # What all rankings share: the codes `segment_N` of the finest segmentations, and any `class`,
    # `count`, `weight`, `amount` and `unit`.
    rows: Columns
    # By the models' own rankings.
    keys: dict[Ranking, Array]
    outcomes: dict[Ranking, Array]
    # The segments that this chunk's own codes stand for.
    segments: dict[int, pa.Table]
    # By label column: the values that the task has met so far.
    labels: dict[str | None, Labels]
    # With `time`, the distinct minutes in which its rows fell.
    ticks: Array
    # With `mistakes`, the columns that it shows beside the scores: any `id`, and `keep_0`, ...
    shown: pa.Table | None

    def __len__(self) -> int:
        return len(next(iter(self.keys.values())))

    def outcome_in(self, ranking: Ranking) -> Array:
        own = self.outcomes[ranking.own]
        return np.maximum(own, self.outcomes[ranking.other]) if ranking.shared_with else own

    def unlabelled_in(self, ranking: Ranking) -> Array | None:
        """Marks the rows that lack only a label. None if there are none."""
        outcome = self.outcomes[ranking]
        if outcome.max() < MISSING_LABEL:
            return None
        marks = (outcome >= MISSING_LABEL) & (outcome < ABSENT) & (self.keys[ranking] != NO_SCORE)
        if "weight" in self.rows:
            marks &= self.rows["weight"] > 0
        return marks if marks.any() else None

    def checksum(self) -> int:
        """A sum over the rows, so that it does not depend on how they are cut into chunks."""
        count = self.rows.get("count", np.uint8(1)).astype(np.int64)
        marked = (keys >> self.outcomes[ranking] for ranking, keys in self.keys.items())
        return sum(int((values * count).sum()) for values in marked)

    def with_gaps(self, options: Options) -> set[Ranking]:
        """The shared rankings that lack some rows of their model's own."""
        return {
            ranking
            for ranking in shared_rankings({own.model for own in self.keys}, options)
            if (
                self.outcomes[ranking.own][self.outcomes[ranking.other] > POSITIVE] <= POSITIVE
            ).any()
        }


@dataclass(frozen=True)
class Reader:
    options: Options
    sizes: Sizes
    # These are the fields of `inputs.scores.Scores`.
    models: tuple[str, ...]
    null_is_absent: bool
    check: Callable[[pa.Table], pa.Table]
    # The roles whose columns this read leaves out.
    unused: Set[str] = frozenset()

    def chunks(self, raw: Iterable[pa.Table]) -> Iterator[Chunk]:
        labels = labels_of(self.options)
        for table in map(self.check, _resized(raw, self.sizes.chunk_rows(self.options))):
            for models, rows in self.by_model(self._with_counts(table)):
                yield self._chunk(rows, models, labels)

    def by_model(self, table: pa.Table) -> Iterator[tuple[tuple[str, ...], pa.Table]]:
        if not len(table):
            return
        if self.models:
            yield self.models, table
            return
        codes, names = segments.encode(table["model"])
        check_limits(self.options, {}, len(names))
        table = table.drop_columns("model").combine_chunks()
        for code, name in enumerate(names.to_pylist()):
            yield (name,), table.filter(codes == code)

    def keys(self, table: pa.Table, models: tuple[str, ...]) -> dict[Ranking, Array]:
        lower = self.options.lower_is_positive
        return {
            ranking: to_keys(table[ranking.column(models)].to_numpy(), ranking.model in lower)
            for ranking in own_rankings(models, self.options)
        }

    def units(self, table: pa.Table) -> Array:
        return narrow(table["unit"].fill_null(NO_UNIT).to_numpy())

    def profile(self, chunks: Iterable[Chunk]) -> Profile:
        profile, stride = Profile(self.options), self.sizes.sample_stride
        for chunk in chunks:
            rows, size = chunk.rows, len(chunk)
            # One row at random from each `stride`. The seed keeps a rerun's buckets the same.
            seed = int(next(iter(chunk.keys.values()))[:64].sum()) % 2**32
            at = np.arange(0, size, stride)
            at += np.random.default_rng([size, seed]).integers(stride, size=len(at))
            at = at[at < size]
            profile.add_sample(
                {ranking: keys[at] for ranking, keys in chunk.keys.items()},
                rows["unit"][at] if "unit" in rows else None,
            )
            profile.rows += size
            profile.with_gaps |= chunk.with_gaps(self.options)
            if "weight" in rows:
                profile.heaviest_weight = max(profile.heaviest_weight, float(rows["weight"].max()))
            for number, seen in chunk.segments.items():
                profile.add_segments(number, seen, rows[f"segment_{number}"])
        return profile

    def _with_counts(self, table: pa.Table) -> pa.Table:
        """Drops rows that stand for none, and turns `positive_count` into a row for each class."""
        if COPIES in table.column_names:
            return table.append_column("count", table[COPIES]).drop_columns(COPIES)
        if not self.options.count:
            return table
        count = table["count"].to_numpy()
        check_total(count.sum(dtype=float))
        if self.options.positive_count:
            positives = table["positive_count"].to_numpy()
            labels = np.repeat([True, False], len(table))
            count = np.concatenate([positives, count - positives])
            table = pa.concat_tables([table, table]).append_column("label", [labels])
            table = table.drop_columns("count").append_column("count", [count])
        return table if count.all() else table.filter(count > 0)

    def _chunk(
        self, table: pa.Table, models: tuple[str, ...], labels: dict[str | None, Labels]
    ) -> Chunk:
        options = self.options
        rows, seen = ({}, {}) if "segment" in self.unused else self._segment_codes(table, models)
        if "count" in table.column_names:
            rows["count"] = narrow(table["count"].to_numpy())
        if options.weight:
            rows["weight"] = table["weight"].to_numpy()
        if options.unit:
            rows["unit"] = self.units(table)
        has_classes = options.is_multiclass and not options.is_multilabel
        read = Labels.codes if has_classes else Labels.classify
        is_immature = "immature" in table.column_names and table["immature"].to_numpy()
        truths = {
            column: read(each, table[f"label_{number}" if number else "label"])
            for number, (column, each) in enumerate(labels.items())
        }

        keys, outcomes = self.keys(table, models), {}
        for ranking, key in keys.items():
            scores = table[ranking.column(models)]
            filter_ = f"only_{models.index(ranking.model)}"
            if ranking.model in options.probabilities:
                _check_probabilities(scores, ranking.model)
            truth, unlabelled = truths[options.label_of(ranking.model, ranking.positive_class)]
            if has_classes:
                rows["class"], truth = truth, truth == ranking.positive_class
            outcome, is_unscored = truth.view(np.uint8), key == NO_SCORE
            for reason, rows_with_it in (
                (ZERO_WEIGHT, "weight" in rows and rows["weight"] == 0),
                (MISSING_SCORE, is_unscored),
                (UNSCORED_POSITIVE, is_unscored.any() and is_unscored & truth),
                (MISSING_LABEL, unlabelled),
                (IMMATURE, is_immature),
                (ABSENT, self.null_is_absent and scores.is_null().to_numpy()),
                (ABSENT, ranking.model in options.only and ~table[filter_].to_numpy()),
            ):
                if np.any(rows_with_it):
                    outcome = np.where(rows_with_it, np.uint8(reason), outcome)
            outcomes[ranking] = outcome
        if options.amount:
            rows["amount"] = _amounts(table["amount"].to_numpy(), outcomes.values(), options)
        shown = None if "keep" in self.unused else _shown(table, options)
        return Chunk(rows, keys, outcomes, seen, labels, ticks_in(table), shown)

    def _segment_codes(
        self, table: pa.Table, models: tuple[str, ...]
    ) -> tuple[Columns, dict[int, pa.Table]]:
        options, codes, seen = self.options, {}, {}
        encoded = {
            name: segments.encode(table[f"segment_{i}"])
            for i, name in enumerate(options.segment_columns)
        }
        for number, cross in segments.coded_crosses(options).items():
            columns = [encoded[name] for name in cross]
            check_limits(options, {number: max(len(values) for _, values in columns)}, len(models))
            codes[f"segment_{number}"], seen[number] = segments.crossed(cross, columns)
        return codes, seen


def labels_of(options: Options) -> dict[str | None, Labels]:
    return {column: Labels(options, column) for column in options.labels} or {None: Labels(options)}


def _shown(table: pa.Table, options: Options) -> pa.Table | None:
    kept = (f"keep_{number}" for number in range(len(options.keep)))
    return table.select([*["id"] * bool(options.id), *kept]) if options.mistakes else None


def _amounts(amounts: Array, outcomes: Iterable[Array], options: Options) -> Array:
    """Only `swaps` sums those of other rows than positives, and it takes a missing one as 0."""
    # As zeros, amounts that nothing needs do not keep equal rows from being sent as one.
    others = np.where(np.isfinite(amounts), amounts, 0.0) if options.swaps else 0.0
    is_positive = np.any([outcome == POSITIVE for outcome in outcomes], axis=0)
    amounts = np.where(is_positive, amounts, others)
    if not np.isfinite(amounts).all():
        raise InputError(
            f"A positive row has no finite amount in column {options.amount!r}. If a missing "
            "amount means 0, say so with `derive`: coalesce(..., 0)."
        )
    return amounts


def mass_of(rows: Columns) -> Array | None:
    """What a row adds to its class, or None if every row adds 1."""
    if "weight" in rows and "count" in rows:
        return rows["weight"] * rows["count"]
    return rows.get("weight", rows.get("count"))


def _check_probabilities(scores: pa.ChunkedArray, model: str) -> None:
    values = scores.to_numpy()
    for end in (float(extreme.reduce(values)) for extreme in (np.fmin, np.fmax)):
        if end < 0 or end > 1:
            raise InputError(
                f"`probabilities` names {model!r}, but one of its scores is {end!r}, outside 0 to "
                "1. Leave it out of `probabilities`, or convert it with `derive`."
            )


def _resized(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    """Tables of about `size` rows. Those of other types, as from other files, are not joined."""
    waiting: list[pa.Table] = []
    rows = held = 0
    for table in tables:
        for start in range(0, len(table), size):
            part = table.slice(start, size)
            is_full = rows + len(part) > size or held + part.nbytes > _CHUNK_BYTES
            if waiting and (is_full or part.schema != waiting[0].schema):
                yield pa.concat_tables(waiting)
                waiting, rows, held = [], 0, 0
            waiting.append(part)
            rows, held = rows + len(part), held + part.nbytes
    if waiting:
        yield pa.concat_tables(waiting)
