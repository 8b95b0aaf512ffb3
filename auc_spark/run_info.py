"""What a reader needs to know of a run beside its tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from auc_spark.options import Options
from auc_spark.secrets import redacted_options, without_named_secrets


@dataclass(frozen=True)
class RunInfo:
    options: Options
    models: tuple[str, ...]
    positive: str
    positive_rate: float
    input_rows: int
    seconds: Mapping[str, float] = field(default_factory=dict)
    engine: str = "spark"
    # The options of `read`, where the table came from files, a catalog or a query.
    source: Mapping[str, Any] = field(default_factory=dict)
    computed_at: str | None = None
    # The columns that `explore` skipped, each with the reason.
    unexplored: Mapping[str, str] = field(default_factory=dict)

    def without_secrets(self) -> Self:
        options = replace(self.options, **without_named_secrets(vars(self.options)))
        return replace(self, options=options, source=redacted_options(self.source))
