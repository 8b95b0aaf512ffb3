"""Each splittable format, against Spark's own scan of the same columns plus our time on Parquet."""

from pathlib import Path

from auc_spark.inputs.names import Wanted
from auc_spark.inputs.source import Source, read_source
from auc_spark.options import Options
from benchmarks.contest import Bench, consume, evaluated
from benchmarks.peers import Answers

OPTIONS = {"scores": ["v1"], "segments": ["country"]}


def run(bench: Bench) -> None:
    rows = bench.rows // 4
    parquet = bench.folder("plain", rows)
    table = bench.spark.read.parquet(parquet)

    def ours(folder: str) -> Answers:
        wanted = Wanted.by(Options.of({"label": "label"} | OPTIONS))
        return evaluated(read_source(bench.spark, Source.of({"input": folder}), wanted), **OPTIONS)

    bench.warm_up()
    on_parquet = bench.time(lambda: ours(parquet))
    print(f"\nFormats, {rows:,} rows. On Parquet we take {on_parquet.seconds:.2f} s.")
    for name in ("orc", "csv", "json"):
        folder = f"{parquet}-{name}"
        if not Path(folder, "_SUCCESS").exists():
            table.write.format(name).save(folder, mode="overwrite", header=True)
        reader = bench.spark.read.format(name).schema(table.schema).option("header", True)
        scanned = reader.load(folder).select("label", "v1", "country")
        scan = bench.time(lambda scanned=scanned: consume(scanned))
        timing = bench.time(lambda folder=folder: ours(folder))
        if timing.answers != on_parquet.answers:
            raise SystemExit(f"The AUCs from {name} differ from those from Parquet.")
        ratio = timing.seconds / (scan.seconds + on_parquet.seconds)
        print(
            f"  {name:<6}{timing.seconds:7.2f} s; Spark's scan {scan.seconds:.2f} s;"
            f" {ratio:.2f}x the scan plus our Parquet time",
            flush=True,
        )
