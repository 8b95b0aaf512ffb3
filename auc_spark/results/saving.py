"""Saves a result: stages it beside its folder, then swaps it in."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from auc_spark.errors import AucSparkError, ResourceError, run_failures_explained
from auc_spark.results.destination import Destination
from auc_spark.results.errors import OutputError, StorageError, cause_of
from auc_spark.results.gates import Gate, Verdict, checked_gates, find_previous, for_saving, judge
from auc_spark.results.identity import Job
from auc_spark.results.layout import GATE_FAILURES, MANIFEST, REPORT, SPREADSHEET, Day
from auc_spark.results.lease import new_token, turn
from auc_spark.results.manifest import Manifest, describe, encode
from auc_spark.results.page import Context, render_page
from auc_spark.results.spreadsheet import to_csv
from auc_spark.results.storage import Location, Storage
from auc_spark.results.stored import HAS_CHECKSUMS, read_parts, table_parts
from auc_spark.results.swap import swap_in
from auc_spark.results.tables import Tables
from auc_spark.session import is_on_one_machine, pandas_warning_hidden

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Saved:
    folder: str
    report: str
    verdicts: list[Verdict]

    @property
    def passed(self) -> bool:
        return all(verdict["passed"] for verdict in self.verdicts)


@pandas_warning_hidden()
@run_failures_explained()
def save(
    result: Tables,
    output: Location,
    *,
    date: Day,
    gates: Iterable[Gate | Mapping[str, Any]],
    catalog: str | None,
    run_id: str | None,
    source: Mapping[str, Any] | None,
    replace: bool = False,
) -> Saved:
    checked = checked_gates(gates, result.info.options)
    info = dataclasses.replace(result.info, source=source or result.info.source)
    result = Tables(result.session, result.held, info)
    job = Job.of(info.options, info.models, info.positive)
    place = Destination.of(output, date, catalog, replace, result.session)
    place.check(job, info.source.get("input"), result.held)
    storage, slot = place.storage, place.slot

    staged, is_swapping = slot.beside("staged", new_token()), False
    try:
        with _write_failures_explained(storage):
            # From here on, what was written is read, so Spark computes no table twice.
            written, rows = _write_tables(result, storage, staged)
            verdicts = judge(written, checked, partial(find_previous, storage, slot.date, info))
            saved = Saved(
                storage.path(slot.folder), storage.path(f"{slot.folder}/{REPORT}"), verdicts
            )
            manifest = describe(result.info) | {"date": slot.date, "run_id": run_id}
            manifest |= {"passed": saved.passed, "table_rows": rows}
            manifest = _write_rest(
                written, storage, staged, Context(storage, slot.date, verdicts), manifest
            )
            with turn(storage, slot):
                place.check_turn(job, result.held)
                is_swapping = True
                swap_in(storage, slot, staged, manifest)
                if catalog is not None and slot.date:
                    from auc_spark.results.catalog import write_catalog

                    write_catalog(
                        _moved(written, storage, slot.folder, manifest), catalog, slot.date
                    )
    except BaseException:
        # Once the swap has begun, the staged manifest says whose files a cut rename has left.
        if not is_swapping:
            with suppress(OSError):
                storage.remove(staged)
        raise
    return saved


@contextmanager
def _write_failures_explained(storage: Storage) -> Iterator[None]:
    try:
        yield
    except AucSparkError:
        raise
    except OSError as error:
        raise StorageError(f"Cannot save to {storage.root}: {cause_of(error)}.") from None


def _write_tables(result: Tables, storage: Storage, staged: str) -> tuple[Tables, dict[str, int]]:
    """The tables as written, and the number of rows of each."""
    tables, rows = {}, {}
    for name in result.held:
        tables[name], rows[name] = _write_table(result, name, storage, staged)
    return Tables(result.session, tables, result.info), rows


def _moved(written: Tables, storage: Storage, folder: str, manifest: Manifest) -> Tables:
    """The same tables, once their files are in `folder`."""
    tables = dict(written.held)
    for name, table in written.held.items():
        if not isinstance(table, pa.Table):
            parts = table_parts(manifest["files"], name)
            tables[name] = read_parts(
                table.sparkSession, [storage.url(f"{folder}/{p}") for p in parts]
            )
    return Tables(written.session, tables, written.info)


def _write_rest(
    written: Tables, storage: Storage, staged: str, context: Context, manifest: Manifest
) -> Manifest:
    storage.write(f"{staged}/{SPREADSHEET}", to_csv(written.to_arrow("metrics")))
    storage.write(f"{staged}/{REPORT}", render_page(written, context).encode())
    verdicts, failures = for_saving(context.verdicts)
    if failures is not None:
        _write_part(failures, storage, f"{staged}/{GATE_FAILURES}")
    files = dict(sorted(storage.files(staged).items()))
    manifest = manifest | {"gates": verdicts, "files": files}
    storage.write(f"{staged}/{MANIFEST}", encode(manifest))
    return manifest


def _write_part(table: pa.Table, storage: Storage, folder: str) -> None:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **{"write_page_checksum": True} if HAS_CHECKSUMS else {})
    storage.write(f"{folder}/part-{new_token()}.parquet", sink.getvalue().to_pybytes())


def _write_table(
    result: Tables, name: str, storage: Storage, staged: str
) -> tuple[pa.Table | DataFrame, int]:
    held = result.held[name]
    if isinstance(held, pa.Table) or storage.spark is None:
        table = result.to_arrow(name)
        _write_part(table, storage, f"{staged}/{name}")
        return table, len(table)
    try:
        with run_failures_explained():
            held.write.parquet(storage.url(f"{staged}/{name}"))
    except ResourceError as error:
        raise StorageError(f"Cannot save to {storage.root}. {error}") from None
    parts = [storage.url(f"{staged}/{part}") for part in table_parts(storage.files(staged), name)]
    # Executors that each write to a disk of their own report success all the same.
    is_shared = not storage.url("").startswith("file:") or is_on_one_machine(storage.spark)
    if parts:
        written = read_parts(storage.spark, parts)
        rows = written.count()
        if is_shared or rows == held.count():
            return written, rows
    raise OutputError(
        f"The driver cannot see all that the executors wrote to {storage.root}. "
        "Choose an output folder on a file system that they share."
    )
