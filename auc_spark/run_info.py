"""What a reader needs to know of a run beside its tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from auc_spark.options import Options
from auc_spark.secrets import check_digits, redacted_options, without_named_secrets

# Stands in for a table that was given in place of a path.
PASSED_IN = "(a table passed in)"


@dataclass(frozen=True)
class RunInfo:
    options: Options
    models: tuple[str, ...]
    positive: str
    # None if no row has a label yet.
    positive_rate: float | None
    input_rows: int
    seconds: Mapping[str, float] = field(default_factory=dict)
    engine: str = "spark"
    # The options of `read`, where the table came from files, a catalog or a query.
    source: Mapping[str, Any] = field(default_factory=dict)
    computed_at: str | None = None
    # The columns that `explore` skipped, each with the reason.
    unexplored: Mapping[str, str] = field(default_factory=dict)
    # The rows that each table of labels matched, and those left over on either side.
    label_joins: Sequence[Mapping[str, Any]] = ()
    # For each piece of SQL with a hidden value, by its name in `sql_of`: see `check_digits`.
    check_digits: Mapping[str, str] = field(default_factory=dict)

    def without_secrets(self) -> Self:
        """Safe to save and to show. It also holds no table, though `label_input` may be one."""
        given = vars(self.options) | {"label_input": _paths_only(self.options.label_input)}
        digits = {
            name: found
            for name, sql in sql_of(given, self.source).items()
            if (found := check_digits(name, sql))
        }
        return replace(
            self,
            options=replace(self.options, **without_named_secrets(given)),
            source=redacted_options(self.source),
            check_digits={**self.check_digits, **digits},
        )


def sql_of(options: Mapping[str, Any], source: Mapping[str, Any]) -> dict[str, str]:
    """Each piece of SQL that the user wrote, by a name such as `where` or `only gbm`."""
    of_reader = reader_options_of(source)
    pieces = {
        **{name: options.get(name) for name in ("where", "reference_where")},
        **{f"only {model}": sql for model, sql in (options.get("only") or {}).items()},
        **{f"derive {name.lower()}": sql for name, sql in (options.get("derive") or {}).items()},
        **{name: source.get(name) for name in ("table", "sql")},
        **{name: of_reader.get(name) for name in ("dbtable", "query")},
    }
    return {name: str(sql) for name, sql in pieces.items() if sql}


def reader_options_of(source: Mapping[str, Any]) -> dict[str, Any]:
    """In lower case, since Spark ignores the case of their names."""
    return {name.lower(): value for name, value in (source.get("reader_options") or {}).items()}


def _paths_only(label_input: Any) -> Any:
    if isinstance(label_input, Mapping):
        return {model: _paths_only(each) for model, each in label_input.items()}
    return label_input if isinstance(label_input, str | tuple | None) else PASSED_IN
