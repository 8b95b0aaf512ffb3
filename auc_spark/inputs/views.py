"""Where SQL should see a column in another form than the table holds it in, in either runtime."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from auc_spark.sql.mentions import mentions_in
from auc_spark.sql.text import quoted


class View(NamedTuple):
    """Instants as the clock of their own zone shows them, as in pandas; or vectors as lists."""

    # In lower case.
    column: str
    # None for vectors.
    zone: str | None


def with_views(
    text: str, zones: Mapping[str, str | None], vectors: Collection[str]
) -> tuple[str, dict[str, View]]:
    """The SQL with a view's name wherever one is meant, and those views by their names.

    `zones` has each column of instants, with the zone that it is meant in if that is not the
    session's. `vectors` are the columns that are no lists, but can be indexed. Both in lower case.
    """
    views = {}
    for mention in reversed(mentions_in(text)):
        column = mention.name.lower()
        if zones.get(column) and not mention.needs_instant(zones):
            name = f"{column} (in {zones[column]})"
        elif column in vectors and mention.is_indexed:
            name = f"{column} (as a list)"
        else:
            continue
        views[name] = View(column, zones.get(column))
        text = text[: mention.start] + quoted(name) + text[mention.end :]
    return text, views
