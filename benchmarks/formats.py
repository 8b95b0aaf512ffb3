"""Each format, against the engine's own scan of it plus our time on Parquet."""

from functools import partial
from pathlib import Path
from unittest.mock import patch

import polars
from pyarrow import csv, json, orc, parquet

from auc_spark.inputs.spark import listing
from benchmarks.contest import Bench, Timing, consume, evaluated
from benchmarks.peers import Answers

OPTIONS = {"scores": ["v1"], "segments": ["country"]}
WIDE = {"scores": [f"v{number + 1}" for number in range(200)]}
_WRITERS = {
    "orc": orc.write_table,
    "csv": lambda table, file: polars.from_arrow(table).write_csv(file),
    "json": lambda table, file: polars.from_arrow(table).write_ndjson(file),
}
_READERS = {"orc": orc.read_table, "csv": csv.read_csv, "json": json.read_json}


def run(bench: Bench) -> None:
    local(bench)
    on_spark(bench)


def local(bench: Bench) -> None:
    for kind, share, options in (("plain", 4, OPTIONS), ("200 models", 200, WIDE)):
        rows = bench.rows // share
        folder, ours = bench.folder(kind, rows), partial(evaluated, engine="local", **options)
        on_parquet = bench.time(partial(ours, folder))
        print(f"\nFormats with no JVM, {rows:,} rows, {len(options['scores'])} score column(s).")
        print(f"  parquet{on_parquet.seconds:6.2f} s")
        for name, read in _READERS.items():
            files = sorted(Path(saved_as(name, folder)).glob("part-*"))
            scan = bench.time(partial(_read_all, read, files))
            _show(name, bench.time(partial(ours, files)), "pyarrow's read", scan, on_parquet)


def on_spark(bench: Bench) -> None:
    rows = bench.rows // 4
    folder, ours = bench.folder("plain", rows), partial(evaluated, **OPTIONS)
    schema = bench.spark.read.parquet(folder).schema
    for _ in range(3):
        ours(folder)
    on_parquet = bench.time(partial(ours, folder))
    print(f"\nFormats on Spark, {rows:,} rows.\n  parquet{on_parquet.seconds:6.2f} s")
    for name in _READERS:
        reader = bench.spark.read.format(name).schema(schema).option("header", True)
        scanned = reader.load(saved_as(name, folder)).select("label", "v1", "country")
        scan = bench.time(partial(consume, scanned))
        timing = bench.time(partial(ours, saved_as(name, folder)))
        _show(name, timing, "Spark's scan", scan, on_parquet)
        # As on an object store, where only Spark's own readers can open a file.
        with patch.object(listing, "_shares_our_disk", lambda _: False):
            timing = bench.time(partial(ours, saved_as(name, folder)))
        _show("remote", timing, "Spark's scan", scan, on_parquet)


def saved_as(name: str, folder: str) -> str:
    """The Parquet folder's twin in that format, which is written unless it is there."""
    twin = Path(f"{folder}-{name}")
    if not (twin / "_SUCCESS").exists():
        twin.mkdir(exist_ok=True)
        for file in Path(folder).glob("*.parquet"):
            _WRITERS[name](parquet.read_table(file), str(twin / f"{file.stem}.{name}"))
        (twin / "_SUCCESS").touch()
    return str(twin)


def _read_all(read, files: list[Path]) -> Answers:
    for file in files:
        read(file)
    return {}


def _show(name: str, ours: Timing, theirs: str, scan: Timing, on_parquet: Timing) -> None:
    if ours.answers != on_parquet.answers:
        raise SystemExit(f"The AUCs from {name} differ from those from Parquet.")
    ratio = ours.seconds / (scan.seconds + on_parquet.seconds)
    print(
        f"  {name:<7}{ours.seconds:6.2f} s; {theirs} {scan.seconds:.2f} s;"
        f" {ratio:.2f}x that plus our Parquet time",
        flush=True,
    )
