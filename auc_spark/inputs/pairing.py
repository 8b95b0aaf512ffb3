"""What an `id` does: turns a long table wide, or shows a row that is there twice."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.errors import InputError, LimitError, no_rows
from auc_spark.inputs.canonical import RowCheck
from auc_spark.inputs.names import InputColumn, role_of
from auc_spark.inputs.values import plain, unit
from auc_spark.metrics.columns import Array
from auc_spark.options import Options, limits

_SUSPECTS = 100


def models_in(names: pa.ChunkedArray, options: Options) -> tuple[str, ...]:
    distinct = pc.unique(plain(names, keep_dictionary=True))
    if not len(distinct):
        raise no_rows(options.where)
    if len(distinct) > limits.MAX_MODELS:
        raise LimitError(
            f"Column {options.model!r} names more than {limits.MAX_MODELS} models, which is the "
            "limit. RowCheck `model`, or keep some of them with `where`."
        )
    models = tuple(sorted(distinct.to_pylist()))
    options.check_models(models)
    return models


def joined(tables: list[pa.Table]) -> pa.Table:
    """One file may give as text, or as a dictionary, a column that another does not."""
    if not tables:
        raise no_rows(None)
    columns = {}
    for name in tables[0].column_names:
        chunks = [chunk for table in tables for chunk in table[name].chunks]
        is_mixed = len({chunk.type for chunk in chunks}) > 1
        columns[name] = pa.chunked_array(
            [plain(c).cast(pa.string()) for c in chunks] if is_mixed else chunks
        )
    return pa.table(columns)


def refuse_repeats(read: Callable[[], Iterable[pa.Table]], check: RowCheck) -> None:
    """Only the ids' hashes are held, and those that repeat are looked up in a second read."""
    column = check.columns["id"]

    def ids() -> Iterator[pa.Array]:
        return (plain(check(raw)["id"]) for raw in read())

    hashes = np.concatenate([np.empty(0, np.int64), *(unit(some, column) for some in ids())])
    hashes.sort()
    if len(twice := hashes[1:][hashes[1:] == hashes[:-1]][:_SUSPECTS]):
        suspects = (some.filter(pa.array(np.isin(unit(some, column), twice))) for some in ids())
        for found in pc.value_counts(pa.chunked_array(suspects)).to_pylist():
            if found["counts"] > 1:
                raise repeated(found["values"], found["counts"], column)


def repeated(value: object, rows: int, column: InputColumn) -> InputError:
    return InputError(
        f"The id '{value}' is in {rows:,} rows of column {column.name!r}, as happens after a bad "
        "join. Remove the copies, or leave `id` out if they are meant."
    )


def widened(long: pa.Table, models: tuple[str, ...], check: RowCheck) -> pa.Table:
    """A row for each id of checked rows. A null score is absent, and a NaN is missing."""
    ids = plain(long["id"]).dictionary_encode()
    rows, size = ids.indices.to_numpy(), len(ids.dictionary)
    first = _first_rows(rows, size, np.ones(len(rows), bool))
    wide = {"id": ids.dictionary} if check.options.mistakes else {}
    for name in long.drop_columns(["id", "model", "score_0"]).column_names:
        column = plain(long[name], keep_dictionary=True)
        if role_of(name) in ("keep", "tick"):
            # These may differ between an id's rows, and its first value stands for all.
            wide[name] = column.take(_first_rows(rows, size, column.is_valid().to_numpy(False)))
            continue
        wide[name] = column.take(first)
        if (differs := _differs(column, wide[name].take(rows))).any():
            at = int(differs.argmax())
            both = sorted(str(column[i].cast(pa.string())) for i in (at, first[rows[at]].as_py()))
            shown = (
                "" if name == "unit" else ": '{}' and '{}'".format(*both).replace("None", "null")
            )
            theirs = check.columns[name if name in check.columns else "time"].name
            raise InputError(f"The rows with id '{ids[at]}' disagree on column {theirs!r}{shown}.")
    numbers = pc.index_in(long["model"], pa.array(models)).to_numpy()
    scores = long["score_0"].to_numpy()
    for number, model in enumerate(models):
        own = np.flatnonzero(numbers == number)
        copies = np.bincount(rows[own], minlength=size)
        if copies.max(initial=0) > 1:
            raise InputError(
                f"The id '{ids.dictionary[int(copies.argmax())]}' has more than one row for the "
                f"model {model!r}. Choose an `id` that does not repeat within a model."
            )
        column = np.zeros(size, scores.dtype)
        column[rows[own]] = scores[own]
        wide[f"score_{number}"] = pa.array(column, mask=copies == 0)
    return pa.table(wide)


def widened_in_order(
    tables: Iterable[pa.Table], models: tuple[str, ...], check: RowCheck
) -> Iterator[pa.Table]:
    """For raw rows sorted by id. The last id of a table waits for its rows in the next."""
    waiting: list[pa.Table] = []
    for table in filter(len, tables):
        table = pa.concat_tables([*waiting, check(table)])
        ids = table["id"]
        last = pc.index(ids, ids[-1]).as_py()
        # More rows than models are refused now, so that one repeated id cannot fill the memory.
        last = len(table) if len(table) - last > len(models) else last
        waiting = [table.slice(last)]
        yield widened(table.slice(0, last), models, check)
    yield from (widened(table, models, check) for table in waiting)


def _first_rows(ids: Array, size: int, is_fit: Array) -> pa.Array:
    """For each id's number, the first of its rows that is fit, or null."""
    first, backwards = np.full(size, -1), np.flatnonzero(is_fit)[::-1]
    first[ids[backwards]] = backwards
    return pa.array(first, mask=first < 0)


def _differs(one: pa.Array, other: pa.Array) -> Array:
    if pa.types.is_dictionary(one.type):
        one, other = one.indices, other.indices
    missing = [pc.is_null(values, nan_is_null=True) for values in (one, other)]
    return ~pc.or_kleene(pc.equal(one, other), pc.and_(*missing)).fill_null(False).to_numpy(False)
