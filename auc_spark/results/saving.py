"""Saves a result: stages it beside its folder, then swaps it in."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from auc_spark.inputs.failures import source_changes_explained
from auc_spark.results.catalog import check_catalog, write_catalog
from auc_spark.results.errors import OutputError
from auc_spark.results.gates import Gate, Verdict, judge, read_gates
from auc_spark.results.layout import MANIFEST, REPORT, SPREADSHEET, Day, Slot, dates_among, iso_date
from auc_spark.results.lease import new_token, turn
from auc_spark.results.manifest import Manifest, describe, encode
from auc_spark.results.page import Context, render_page
from auc_spark.results.past import earlier_metrics
from auc_spark.results.spreadsheet import to_csv
from auc_spark.results.storage import Location, Storage, open_storage, resolve
from auc_spark.results.stored import read_parts, table_parts
from auc_spark.results.swap import refuse_foreign_folder, swap_in
from auc_spark.results.tables import Tables
from auc_spark.secrets import redact
from auc_spark.session import is_on_one_machine


@dataclass(frozen=True)
class Saved:
    folder: str
    report: str
    verdicts: list[Verdict]

    @property
    def passed(self) -> bool:
        return all(verdict["passed"] for verdict in self.verdicts)


def check_output(
    spark: SparkSession | None,
    output: Location,
    date: Day = None,
    inputs: Location | Iterable[Location] | None = (),
    catalog: str | None = None,
) -> None:
    """Raises, before any work is done, what `save` would raise about where it writes."""
    slot = Slot(iso_date(date))
    _check(open_storage(output, spark), slot, inputs, spark)
    if catalog is not None and spark is not None:
        check_catalog(spark, catalog, slot.date)


@source_changes_explained()
def save(
    result: Tables,
    output: Location,
    *,
    date: Day,
    gates: Iterable[Gate | Mapping[str, Any]],
    catalog: str | None,
    run_id: str | None,
    source: Mapping[str, Any] | None,
) -> Saved:
    slot, checked = Slot(iso_date(date)), read_gates(gates)
    storage = open_storage(output, result.session)
    _check(storage, slot, (source or {}).get("input"), result.session)
    if catalog is not None:
        check_catalog(result.spark, catalog, slot.date)

    previous, first_date = None, False
    if slot.date and any(gate.max_drop_vs_previous is not None for gate in checked):
        previous = next(earlier_metrics(storage, slot.date), None)
        first_date = all(date >= slot.date for date in dates_among(storage.entries()))
    verdicts = judge(result, checked, previous, first_date=first_date)
    saved = Saved(storage.path(slot.folder), storage.path(f"{slot.folder}/{REPORT}"), verdicts)
    manifest = describe(result.info, source)
    manifest |= {"date": slot.date, "run_id": run_id, "passed": saved.passed, "gates": verdicts}

    staged = slot.beside("staged", new_token())
    try:
        manifest = _stage(result, storage, staged, Context(storage, slot.date, verdicts), manifest)
    except BaseException:
        with suppress(OSError):
            storage.remove(staged)
        raise
    with turn(storage, slot):
        refuse_foreign_folder(storage, slot)
        swap_in(storage, slot, staged, manifest)
        if catalog is not None and slot.date:
            write_catalog(result, catalog, slot.date)
    return saved


def _check(
    storage: Storage,
    slot: Slot,
    inputs: Location | Iterable[Location] | None,
    spark: SparkSession | None,
) -> None:
    folder = storage.path(slot.folder)
    for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs or ():
        # An input that cannot be resolved is not in this folder, and its reader will say why.
        with suppress(OSError):
            if _overlap(resolve(os.fspath(given), spark), folder):
                raise OutputError(
                    redact(f"The result would go to {folder}, which overlaps the input {given}.")
                    + " Choose an output folder outside the input."
                )
    try:
        storage.probe()
        try:
            refuse_foreign_folder(storage, slot)
        except OutputError:
            # It may have been seen in the middle of another run's swap.
            with turn(storage, slot):
                refuse_foreign_folder(storage, slot)
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(redact(f"Cannot write to {storage.root}: {cause}")) from None


def _overlap(pattern: str, folder: str) -> bool:
    """Whether the input, which may be a glob, lies in the folder or takes the folder in."""
    given, own = (
        (os.path.realpath(path) if path.startswith("/") else path).split("/")
        for path in (pattern, folder)
    )
    return all(a == b or fnmatchcase(b, a) for a, b in zip(given, own, strict=False))


def _stage(
    result: Tables, storage: Storage, staged: str, context: Context, manifest: Manifest
) -> Manifest:
    tables, rows = {}, {}
    for name in result.held:
        tables[name], rows[name] = _write_table(result, name, storage, staged)
    written = Tables(result.session, tables, result.info)
    storage.write(f"{staged}/{SPREADSHEET}", to_csv(written.to_arrow("metrics")))
    storage.write(f"{staged}/{REPORT}", render_page(written, context).encode())
    manifest = manifest | {"table_rows": rows, "files": dict(sorted(storage.files(staged).items()))}
    storage.write(f"{staged}/{MANIFEST}", encode(manifest))
    return manifest


def _write_table(
    result: Tables, name: str, storage: Storage, staged: str
) -> tuple[pa.Table | DataFrame, int]:
    """The table as written, which Spark need not compute again, and its number of rows."""
    held = result.held[name]
    if isinstance(held, pa.Table) or storage.spark is None:
        table, sink = result.to_arrow(name), pa.BufferOutputStream()
        pq.write_table(table, sink)
        storage.write(f"{staged}/{name}/part-{new_token()}.parquet", sink.getvalue().to_pybytes())
        return table, len(table)
    held.write.parquet(storage.url(f"{staged}/{name}"))
    parts = [storage.url(f"{staged}/{part}") for part in table_parts(storage.files(staged), name)]
    # Executors that each write to a disk of their own report success all the same.
    is_shared = not storage.url("").startswith("file:") or is_on_one_machine(storage.spark)
    if parts:
        written = read_parts(storage.spark, parts)
        rows = written.count()
        if is_shared or rows == held.count():
            return written, rows
    raise OutputError(
        f"The driver cannot see all that the executors wrote to {redact(storage.root)}. "
        "Choose an output folder on a file system that they share."
    )
