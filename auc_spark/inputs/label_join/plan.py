"""What a label table gives, and what its join may not do. The runtimes only match the rows."""

import difflib
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from auc_spark.errors import InputError, OptionError
from auc_spark.inputs import spelling
from auc_spark.inputs.label_join.tables import LabelTable, of_labels, words_of
from auc_spark.inputs.names import InputColumn, Wanted, folded, positions_of
from auc_spark.inputs.values import plain_type
from auc_spark.options import Options
from auc_spark.sql.text import FILE_COLUMN

# pandas writes a whole number so once its column has had a missing value.
WHOLE_WITH_POINT = r"^(-?[0-9]+)\.0+$"
SHOWN_IDS = 3
# So many of the table's ids are searched for among the scores with other padding.
SAMPLED_IDS = 1_000
PADDING = "0 "
_USUAL_LABELS = ("label", "target", "y", "y_true", "truth", "actual", "outcome", "class")
# Gives `Join.counts` of each table.
Counts = Callable[[], Sequence[Mapping[str, Any]]]


@dataclass(frozen=True)
class Join:
    source: LabelTable
    options: Options
    # Of the label table: the columns that are open, and the names of all.
    columns: Sequence[InputColumn]
    known: Sequence[str]
    # The positions of its id, and of the columns that go to the scores.
    key: int
    taken: Sequence[int]
    # The label that a match makes positive, if each row of the table is an event.
    event: str | None

    @classmethod
    def of(
        cls,
        source: LabelTable,
        columns: Sequence[InputColumn],
        known: Sequence[str],
        held: Set[str],
        wanted: Wanted,
        options: Options,
    ) -> Self:
        """`held` are the folded columns that the scores have. Only a label replaces one of them."""
        names = [column.name for column in columns]
        key = positions_of(options.id or "", names, "id")[0]
        made = {folded(n) for n, text in wanted.derive.items() if folded(n) not in words_of(text)}
        own, every = (set(map(folded, each)) for each in (source.labels, options.labels))
        barred = (held | every) - own | made | {FILE_COLUMN, folded(names[key])}
        needed = of_labels(wanted, options).needed(names)
        taken = [at for at in needed if folded(names[at]) not in barred]
        # A label such as `outcome.value` comes in the column `outcome`.
        given = {folded(names[at]) for at in taken}
        is_given = any({label, label.partition(".")[0]} & given for label in own)
        event = None if is_given or own & made else source.labels[0]
        join = cls(source, options, columns, known, key, taken, event)
        join._check(has_label=bool(own & given))
        return join

    @property
    def added(self) -> list[InputColumn]:
        """The columns that the scores gain."""
        event = [InputColumn(self.event)] if self.event else []
        return [*(self.columns[at] for at in self.taken), *event]

    @property
    def event_labels(self) -> pa.Array:
        """The label of a row that has an event, and that of one that has none."""
        positive = self.options.positive
        others = (name for name in self.options.classes if name != positive)
        values = pa.array([positive or True])
        absent = self._if_absent(values.type)
        if self.options.label_if_absent is None:
            absent = next(others, f"not {positive}") if positive else False
        return pa.array([values[0].as_py(), absent], values.type)

    def if_absent(self, column: InputColumn, kind: pa.DataType) -> Any:
        """What a row with no match has in a column of that type."""
        is_label = folded(column.name) in map(folded, self.source.labels)
        return self._if_absent(plain_type(kind)) if is_label else None

    def refuse_repeat(self, key: object, rows: int) -> None:
        """Events may repeat, unless the job takes a value from them."""
        if not self.taken:
            return
        raise InputError(
            f"The id '{key}' is in {rows:,} rows, so the column "
            f"{self.columns[self.taken[0]].name!r} has no single value for it. Keep one row for "
            "each id, such as its latest."
        )

    @property
    def labels_the_absent(self) -> bool:
        return bool(self.event) or self.options.label_if_absent is not None

    def refuse_near_misses(self, sample: Sequence[str], alike: Sequence[str]) -> None:
        """With 00012 for 12, only the longer ids would match, and the others get a wrong label.

        `alike` are the scores' ids that equal one of the table's `sample`, but for `PADDING`.
        """
        by_core = {unpadded(key): key for key in alike}
        misses = sorted(key for key in set(sample) - set(alike) if unpadded(key) in by_core)
        if len(misses) > len(sample) / 100:
            raise InputError(
                f"It has ids such as '{misses[0]}' where the scores have "
                f"'{by_core[unpadded(misses[0])]}', so those rows would count as absent. Spell "
                "them alike: `derive` can pad the scores' id with lpad, or trim it."
            )

    def counts(self, matched: int, unmatched: int, left_over: int) -> dict[str, Any]:
        """For the terminal and `run.json`. The first two count scores, and the last labels."""
        if self.event and not unmatched:
            raise InputError(
                f"It has no column {self.event!r}, so each of its rows is a positive event, and "
                f"then every scored row is positive. Set `label` to one of {self._listed}."
            )
        if_absent = self.options.label_if_absent
        return {
            "table": self.source.name,
            "labels": list(self.source.labels),
            "matched": matched,
            "unmatched": unmatched,
            "left_over": left_over,
            "events": bool(self.event),
            "if_absent": if_absent or ("negative" if self.event else None),
        }

    def no_match(self, of_scores: Sequence[object], of_labels: Sequence[object]) -> InputError:
        ours, theirs = (
            ", ".join(f"'{id_}'" for id_ in ids) or "none" for ids in (of_scores, of_labels)
        )
        return InputError(
            f"No id matches. In the column {self.options.id!r}, the scores have {ours}, and the "
            f"labels have {theirs}. Ids match by their spelling, so 007 is not 7."
        )

    @property
    def _listed(self) -> str:
        return ", ".join(repr(name) for name in self.known[:20] if name != FILE_COLUMN)

    def _check(self, has_label: bool) -> None:
        option, label = self.source.option, self.source.labels[0]
        if not self.event:
            if not self.taken:
                raise InputError(f"The job uses none of its columns, which are {self._listed}.")
            if self.options.label_if_absent is not None and not has_label:
                raise OptionError(
                    f"`label_if_absent` needs {label!r} to be a column of `{option}`. For a "
                    "derived label, use coalesce in `derive`."
                )
            return
        # With a mistake in `label`, a table of labels would pass for one of events.
        names = {folded(name): name for name in self.known}
        near = difflib.get_close_matches(folded(label), names, 1, cutoff=0.8)
        if self.options.label_if_absent is None:
            near += [name for name in names if name in _USUAL_LABELS]
        is_binary = len(self.source.labels) == 1 and not self.options.is_multiclass
        if near or not is_binary or self.options.positive_count:
            hint = f" Did you mean {names[near[0]]!r}?" if near else ""
            raise InputError(
                f"It has no column {label!r}, but {self._listed}.{hint} If each of its rows is a "
                "positive event, give one two-class `label` unlike those, and `label_if_absent`."
            )

    def _if_absent(self, kind: pa.DataType) -> Any:
        given = self.options.label_if_absent
        if given is None or given.lower() in spelling.MISSING_WORDS:
            return None
        if pa.types.is_string(kind):
            return given
        with suppress(ValueError):
            number = float({"true": "1", "false": "0"}.get(given.lower(), given))
            value = pa.array([number]).cast(kind)
            if value.cast(pa.float64())[0].as_py() == number:
                return value[0].as_py()
        raise OptionError(f"`label_if_absent` is {given!r}, but the labels are of type {kind}.")


def unpadded(key: str) -> str:
    return key.lstrip(PADDING).rstrip(" ")


def unfit_key(column: InputColumn, kind: object) -> InputError:
    return InputError(f"Column {column.name!r} has type {kind}, but an id must be a single value.")


def inexact_key(column: InputColumn) -> str:
    return (
        f"Column {column.name!r} holds ids as floating-point numbers, in which ids this long lose "
        "their last digits. Store them as text or as whole numbers."
    )
