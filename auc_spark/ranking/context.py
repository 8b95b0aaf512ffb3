"""What every step is given: the plan, and the analyzers to run."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from auc_spark.analyzers.analyzer import Analyzer, Need
from auc_spark.analyzers.rereading import Rereading
from auc_spark.errors import SourceChangedError
from auc_spark.metrics.columns import Columns
from auc_spark.plan.plan import Plan
from auc_spark.ranking.exchange import Exchange


@dataclass(frozen=True)
class Context:
    plan: Plan
    analyzers: tuple[Analyzer, ...]

    def needing(self, need: Need) -> list[Analyzer]:
        return [analyzer for analyzer in self.analyzers if need in analyzer.needs]

    def calling(self, *hooks: str) -> Self:
        """For a step that calls only these methods of the analyzers.

        Spark copies a step into every later stage, and a prepared analyzer may hold megabytes of a
        reference. So one that has none of the methods goes along unprepared.
        """

        def has_one(kind: type[Analyzer]) -> bool:
            return any(getattr(kind, hook) is not getattr(Analyzer, hook) for hook in hooks)

        analyzers = (a if has_one(type(a)) else type(a)(a.options) for a in self.analyzers)
        return replace(self, analyzers=tuple(analyzers))

    @property
    def rereading(self) -> list[Rereading]:
        return [analyzer for analyzer in self.analyzers if isinstance(analyzer, Rereading)]

    def running(self, rows: Columns, ranking: int, analyzers: Iterable[Analyzer]) -> Columns:
        model = self.plan.rankings.each[ranking].model
        return {name: v for each in analyzers for name, v in each.running(rows, model).items()}

    @property
    def by_score(self) -> Exchange:
        return Exchange(int(self.plan.shards.ends[-1]), self.plan.sizes.fanout)

    @property
    def by_unit(self) -> Exchange:
        return Exchange(len(self.plan.unit_splits or ()), self.plan.sizes.fanout)

    @property
    def by_segment(self) -> Exchange:
        return Exchange(len(self.plan.reducers), self.plan.sizes.fanout)


def source_changed() -> SourceChangedError:
    return SourceChangedError(
        "Spark read part of the score table again, and got other rows. "
        "Run again, or write the table to files first."
    )
