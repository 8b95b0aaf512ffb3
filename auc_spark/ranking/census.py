"""What one read of the source learns: its segments and their counts, and a sample of the scores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from auc_spark import limits
from auc_spark.errors import AucSparkError, LimitError
from auc_spark.inputs.labels import Labels
from auc_spark.metrics.columns import Array
from auc_spark.options import Options
from auc_spark.ranking import amounts
from auc_spark.ranking.flow import Flow
from auc_spark.ranking.records import Kind, Record
from auc_spark.ranking.segments import segmentation_name
from auc_spark.ranking.tallies import TALLIES, summed

# A chunk's task, its number in the task, and a checksum of its rows.
Stamp = tuple[int, int, int]


@dataclass
class Census:
    options: Options
    labels: Labels
    # The sums of what `tallies.tally` gives for each chunk.
    tallies: dict[int, pa.Table] = field(default_factory=dict)
    # Score keys by model, and units under None.
    samples: dict[str | None, list[Array]] = field(default_factory=dict)
    chunk_rows: dict[Stamp, int] = field(default_factory=dict)
    input_rows: int = 0
    has_counts: bool = False
    problem: AucSparkError | None = None

    @property
    def models(self) -> list[str]:
        return [name for name in self.samples if name is not None]

    def add_tallies(self, tallies: dict[int, pa.Table]) -> None:
        for number, table in tallies.items():
            if number in self.tallies:
                keys = [name for name in table.column_names if name not in TALLIES]
                table = summed(pa.concat_tables([self.tallies[number], table]), keys)
            self.tallies[number] = table
        if tallies:
            sizes = {n: pc.count_distinct(t["segment"]).as_py() for n, t in self.tallies.items()}
            check_limits(self.options, sizes, len(self.models))

    def merge(self, other: "Census") -> None:
        self.problem = self.problem or other.problem
        self.labels.seen |= other.labels.seen
        self.chunk_rows |= other.chunk_rows
        self.input_rows += other.input_rows
        self.has_counts |= other.has_counts
        for name, samples in other.samples.items():
            self.samples.setdefault(name, []).extend(samples)
        try:
            amounts.check_total(self.input_rows)
            self.add_tallies({} if self.problem else other.tallies)
        except LimitError as problem:
            self.problem = self.problem or problem

    def records(self, task: int) -> Iterator[Record]:
        """Only the first tasks report straight to the driver, which must not hold them all."""
        size = 1000 + sum(len(table) for table in self.tallies.values())
        if self.problem:
            self.tallies = {}
        direct = self.problem or (task + 1) * size <= 1_000_000
        yield Record(Kind.CENSUS, task, self if direct else None)
        if not direct:
            yield Record(Kind.DEFERRED_CENSUS, task, self)


def take_census(ingested: Flow, options: Options) -> tuple[Census, int]:
    """The census of the whole source, and the number of tasks that read it."""
    reports = ingested.only(Kind.CENSUS).collect()
    (whole,) = _merged((report for report in reports if report.value), options)
    if not whole.value.problem and not all(report.value for report in reports):
        merged = ingested.only(Kind.DEFERRED_CENSUS).shuffle(8).map(_merged, options).collect()
        (whole,) = _merged([whole, *merged], options)
    if whole.value.problem:
        raise whole.value.problem
    whole.value.labels.check(final=True)
    return whole.value, len(reports)


def check_limits(options: Options, segments: dict[int, int], models: int) -> None:
    """`segments` holds the sizes of some segmentations, by their numbers."""
    if models > limits.MAX_MODELS:
        raise LimitError(
            f"The column {options.model!r} names over {limits.MAX_MODELS} models, the limit."
        )
    most = min(limits.MAX_SEGMENTS, limits.MAX_MODEL_SEGMENTS // max(models, 1))
    if sum(size for number, size in segments.items() if number) > most:
        name = segmentation_name(options.crosses[max(segments, key=segments.__getitem__)])
        raise LimitError(
            f"Segmenting by {name!r} gives too many segments: the limit is {most:,} in all. "
            "For an AUC per user, request or query, pass that column as `unit` (--unit)."
        )


def _merged(records: Iterable[Record], options: Options) -> Iterator[Record]:
    whole = Census(options, Labels(options))
    for record in records:
        whole.merge(record.value)
    yield Record(Kind.CENSUS, 0, whole)
