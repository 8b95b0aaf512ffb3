"""The tables that `label_input` and `label_table` name, and what the job asks of each side."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from auc_spark.errors import InputError, OptionError
from auc_spark.inputs.describe import describe
from auc_spark.inputs.in_memory import is_frame
from auc_spark.inputs.locate import Listing, why_spark_must_list
from auc_spark.inputs.names import Wanted, folded, role_of
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.inputs.table import Table
from auc_spark.options import Options


@dataclass(frozen=True)
class LabelTable:
    option: str
    # For messages and `run.json`.
    name: str
    # A `Source`, a DataFrame or a table in memory.
    table: Any
    # The label columns that it is there to give.
    labels: tuple[str, ...]
    # The options of the scores that serve here too, but only if the format has a use for them.
    text_options: Mapping[str, Any]

    def described(self, located: Any, wanted: Wanted) -> Table:
        if isinstance(located, Listing):
            located = replace(located, source=replace(located.source, **self.text_options))
        return describe(located, wanted)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Says in a refusal that it is about this table, and not about the scores."""
        try:
            with explained_failures(f"`{self.option}`"):
                yield
        except InputError as error:
            raise type(error)(f"`{self.option}`: {str(error).removeprefix('The input ')}") from None


def has_label_tables(options: Options) -> bool:
    return options.label_input is not None or bool(options.label_table)


def label_tables(options: Options, scores: Source | None) -> list[LabelTable]:
    """One for each table, however many models share it."""
    option = "label_table" if options.label_table else "label_input"
    given = getattr(options, option)
    if isinstance(given, Mapping):
        pairs = [
            (table, options.label_of(m) or options.positive_count) for m, table in given.items()
        ]
    else:
        # In a table of counts, the positives' count stands for the label.
        labels = options.labels or (options.positive_count,)
        pairs = [(given, label) for label in labels] if given is not None else []
    # Hadoop's dotted settings hold the keys to a store.
    settings = {n: v for n, v in scores.reader_options.items() if "." in n} if scores else {}
    text_options = {name: getattr(scores, name, None) for name in ("encoding", "decimal")}
    found: dict[Any, LabelTable] = {}
    owners: dict[str, Any] = {}
    for table, label in pairs:
        is_named = isinstance(table, str | tuple)
        key = table if is_named else id(table)
        if not label or owners.setdefault(label, key) != key:
            raise OptionError(
                f"`{option}` gives two tables for the label {label!r}. Give each model its own "
                "name in `label`."
            )
        name = _name_of(table)
        if is_named:
            place = "table" if options.label_table else "input"
            table = Source.of({place: table, "reader_options": settings})
        its = found.get(key) or LabelTable(option, name, table, (), text_options)
        found[key] = replace(its, labels=tuple(dict.fromkeys((*its.labels, label))))
    return list(found.values())


def why_labels_need_spark(options: Options) -> str | None:
    for each in label_tables(options, None):
        if is_frame(each.table) or options.label_table:
            return f"this `{each.option}`"
        if isinstance(each.table, Source) and (reason := why_spark_must_list(each.table)):
            return reason
    return None


def of_scores(wanted: Wanted, options: Options) -> Wanted:
    """With which to describe the scores. Any other column may come with the labels."""
    if not has_label_tables(options):
        return wanted
    return _requiring(wanted, {"score", "model", "id"})


def of_labels(wanted: Wanted, options: Options) -> Wanted:
    """With which to describe a label table. It must have the id, even if the scores derive it."""
    derive = {n: text for n, text in wanted.derive.items() if folded(n) != folded(options.id or "")}
    return _requiring(replace(wanted, derive=derive, explore=()), {"id"})


def around_join(wanted: Wanted, joined: Set[str]) -> tuple[Wanted, Wanted]:
    """The SQL that runs before the join, and that which must wait for these folded columns.

    So `where` on the scores' own columns spares the join those rows, and the counts leave them out.
    """
    steps = list(wanted.derive.items())
    first = next((i for i, (_, text) in enumerate(steps) if words_of(text) & joined), len(steps))
    before, after = dict(steps[:first]), dict(steps[first:])
    later = joined | set(map(folded, after))
    waits = bool(wanted.where and words_of(wanted.where) & later)
    own = [(ours, name) for ours, name in wanted.columns if folded(name) not in later]
    return (
        replace(
            wanted, columns=own, derive=before, where=None if waits else wanted.where, optional=()
        ),
        replace(wanted, derive=after, where=wanted.where if waits else None),
    )


def words_of(text: str) -> set[str]:
    """The columns, folded, that this SQL may name."""
    return Wanted(where=text).in_sql


def _name_of(table: Any) -> str:
    if isinstance(table, tuple):
        return f"{table[0]} to {table[-1]} ({len(table)} paths)"
    return table if isinstance(table, str) else "the table passed in"


def _requiring(wanted: Wanted, roles: Set[str]) -> Wanted:
    required = {name for ours, name in wanted.columns if role_of(ours) in roles}
    return replace(wanted, optional={name for _, name in wanted.columns} - required)
