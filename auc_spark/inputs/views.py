"""Where SQL should see a column in another form than the table holds it in, in either runtime."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from auc_spark.inputs.names import InputColumn
from auc_spark.inputs.spelling import NO_NUMBER_WORDS
from auc_spark.sql.mentions import mentions_in
from auc_spark.sql.text import quoted

# The types that may get another form. A vector is Spark ML's.
Sort = Literal["instant", "text", "vector"]


class View(NamedTuple):
    """Instants as the clock of their own zone shows them, as in pandas; or vectors as lists."""

    # In lower case.
    column: str
    # None for vectors.
    zone: str | None


def with_views(
    text: str, sorts: Mapping[str, Sort | None], notes: Mapping[str, InputColumn]
) -> tuple[str, dict[str, View]]:
    """The SQL with a view's name wherever one is meant, and those views by their names.

    `notes` are a reader's, on the columns that `derive` has not replaced. Only they say that
    instants are meant in a zone other than the session's. Both mappings have names in lower case.
    """
    zones = {n: notes[n].zone if n in notes else None for n, s in sorts.items() if s == "instant"}
    views = {}
    for mention in reversed(mentions_in(text)):
        column = mention.name.lower()
        sort, note = sorts.get(column), notes.get(column)
        is_untyped = sort == "text" and note and note.is_in_text and not note.is_declared
        if zones.get(column) and not mention.needs_instant(zones):
            views[name := f"{column} (in {zones[column]})"] = View(column, zones[column])
            value = quoted(name)
        elif sort in ("text", "vector") and mention.is_taken_as_list:
            views[name := f"{column} (as a list)"] = View(column, None)
            value = quoted(name)
        elif is_untyped and mention.time_type:
            value = _as_time(quoted(mention.name), mention.time_type)
        else:
            continue
        text = text[: mention.start] + value + text[mention.end :]
    return text, views


def _as_time(value: str, time_type: str) -> str:
    """A text file's times. As text, 09:00 after a `T` would come later than 12:00 after a space."""
    words = ", ".join(f"'{word}'" for word in NO_NUMBER_WORDS if "\\" not in word)
    is_missing = f"lower(trim({value})) IN ({words}) OR {value} = chr(92) || 'N'"
    return f"CAST(if({is_missing}, NULL, {value}) AS {time_type})"
