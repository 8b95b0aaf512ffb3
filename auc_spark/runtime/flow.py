"""What a runtime offers to the engine: tasks that read the source, and records between steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Set
from typing import Any, NamedTuple

import pyarrow as pa

from auc_spark.metrics.columns import Columns
from auc_spark.plan.chunks import Chunk, Reader
from auc_spark.plan.profile import Profile

# The window's input has the columns `shard`, `bucket`, `series` and `COUNTED`, sorted by shard.
# `unlabelled` is left out where it is all zeros. The output reaches each shard as a record with a
# row for each series there: the counts of the shard itself, before its bucket, through its bucket,
# and in all. Of a tie's shards that have labelled rows of a series, one `leads`.
COUNTS, OFFSETS = "counts", "offsets"
# Each input column, and the names of its running count and of its total.
COUNTED = {
    "positives": ("tp", "positives"),
    "negatives": ("fp", "negatives"),
    "unlabelled": ("unlabelled", "all_unlabelled"),
}
OFFSET_COLUMNS = (
    "series",
    "leads",
    *(
        name
        for count, total in COUNTED.values()
        for name in (f"own_{count}", f"{count}_above", count, total)
    ),
)


class Record(NamedTuple):
    destination: int
    name: str
    columns: Columns
    # A step gets one destination's records with one salt at a time.
    salt: int = 0


# Steps are pickled, so each is a module's function, or a `functools.partial` of one.
Step = Callable[[list[Record]], Iterable[Record]]
ChunkStep = Callable[[Iterable[Chunk]], Iterable[Record]]


class Flow(ABC):
    """Records that are spread over tasks."""

    @abstractmethod
    def grouped(self, destinations: int, step: Step) -> "Flow":
        """Calls the step on the records of each destination."""

    @abstractmethod
    def with_offsets(self, shards: int, cells: int, step: Step) -> "Flow":
        """The same, with the `COUNTS`, of about `cells` rows, turned into `OFFSETS`."""

    @abstractmethod
    def collect(self, name: str | None = None) -> list[Record]: ...

    @abstractmethod
    def kept(self, destinations: int) -> "Flow":
        """The records, computed once for several readers, until `release`."""

    @abstractmethod
    def each(self, name: str, step: Step) -> list[Record]:
        """What the step makes of each kept record of this name."""

    @abstractmethod
    def table(self, name: str, make: Callable[[Record], pa.Table], schema: pa.Schema) -> Any:
        """The rows made from the kept records of this name: an Arrow table or a DataFrame."""

    def release(self) -> None:  # noqa: B027 - only Spark holds anything
        """Frees what `kept` holds."""


class Runtime(ABC):
    reader: Reader

    @property
    @abstractmethod
    def cores(self) -> int:
        """1 where the platform does not tell."""

    @abstractmethod
    def profile(self) -> Profile: ...

    @abstractmethod
    def read(self, step: ChunkStep, last: bool = True, unused: Set[str] = frozenset()) -> Flow:
        """Calls the step on the chunks of each task. The profile is taken first.

        Rows that are held in memory are freed as the `last` read goes through them. The chunks
        may lack the columns of the `unused` roles, which are among `segment` and `keep`.
        """
