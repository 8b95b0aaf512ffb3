"""Writes the files of a result to a folder that no reader looks in yet."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from auc_spark.errors import ResourceError, run_failures_explained
from auc_spark.results.errors import OutputError, StorageError
from auc_spark.results.exports.spreadsheet import to_csv
from auc_spark.results.layout import GATE_FAILURES, MANIFEST, REPORT, SPREADSHEET
from auc_spark.results.lease import new_token
from auc_spark.results.manifest import Manifest, encode
from auc_spark.results.page import SavedAs, render_page
from auc_spark.results.storage import Storage
from auc_spark.results.stored import checksum_suffix, read_parts, table_parts
from auc_spark.results.tables import Tables
from auc_spark.results.verdicts import for_saving
from auc_spark.spark.session import is_on_one_machine

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def write_tables(result: Tables, storage: Storage, staged: str) -> tuple[Tables, dict[str, int]]:
    """The tables as written, and the number of rows of each."""
    tables = {}
    rows = {}
    for name in result.held:
        tables[name], rows[name] = _write_table(result, name, storage, staged)
    return Tables(result.session, tables, result.info), rows


def moved(written: Tables, storage: Storage, folder: str, manifest: Manifest) -> Tables:
    """The same tables, once their files are in `folder`."""
    tables = dict(written.held)
    for name, table in written.held.items():
        if not isinstance(table, pa.Table):
            parts = table_parts(manifest["files"], name)
            urls = [storage.url(f"{folder}/{part}") for part in parts]
            tables[name] = read_parts(table.sparkSession, urls)
    return Tables(written.session, tables, written.info)


def write_rest(
    written: Tables, storage: Storage, staged: str, context: SavedAs, manifest: Manifest
) -> Manifest:
    """The spreadsheet, the report and, last, the manifest, which it returns whole."""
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
    pq.write_table(table, sink)
    content = sink.getvalue().to_pybytes()
    storage.write(f"{folder}/part-{new_token()}{checksum_suffix(content)}", content)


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
