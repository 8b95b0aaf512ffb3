"""Labels in a second table, beside a join that is followed by the fastest peer."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks import peers
from benchmarks.contest import Bench, evaluated
from benchmarks.data import MODELS
from benchmarks.headline import ARROW, CROSSES, B

# From a row's number. Only ids that are counted up can be looked up with no hashing.
IDS = {
    "counted": pa.array,
    "scattered": lambda numbers: pa.array(_scattered(numbers)),
    "text": lambda numbers: pa.array(np.char.mod("r-%x", _scattered(numbers))),
}


def on_spark(bench: Bench) -> None:
    bench.warm_up()
    scores, labels = split(bench, "scattered")
    read = bench.spark.read.parquet

    def peer() -> peers.Answers:
        return peers.spark_arrow(read(scores).join(read(labels), "id"), MODELS, CROSSES)

    bench.contest(
        "B, with the labels in a second table",
        lambda: evaluated(read(scores), id="id", label_input=read(labels), **B),
        {f"join, {ARROW}": peer},
    )


def local(bench: Bench) -> None:
    for kind in IDS:
        scores, labels = split(bench, kind)
        replace(bench, warm_ups=0, repeats=1).contest(
            f"B with no JVM, with the labels in a second table, {kind} ids; one run each",
            partial(evaluated, scores, id="id", label_input=labels, **B),
            {"DuckDB": partial(peers.duck, scores, MODELS, CROSSES, labels=labels)},
        )


def split(bench: Bench, kind: str) -> tuple[str, str]:
    """The plain table as two folders. A tenth of its rows have no label, and the order differs."""
    plain = Path(bench.folder("plain"))
    scores, labels = (Path(f"{plain}-{kind}-{side}") for side in ("scores", "labels"))
    if not (labels / "_SUCCESS").exists():
        scores.mkdir(exist_ok=True)
        labels.mkdir(exist_ok=True)
        start, parts = 0, []
        for file in sorted(plain.glob("*.parquet")):
            rows = parquet.read_table(file)
            ids = IDS[kind](np.arange(start, start := start + len(rows)))
            parquet.write_table(
                rows.drop_columns("label").append_column("id", ids), scores / file.name
            )
            parts.append(pa.table({"id": ids, "label": rows["label"]}))
        arrived = np.random.default_rng(2).permutation(start)[: start * 9 // 10]
        every = pa.concat_tables(parts).combine_chunks()
        for number, some in enumerate(np.array_split(arrived, len(parts))):
            parquet.write_table(every.take(some), labels / f"part-{number:05}.parquet")
        (labels / "_SUCCESS").touch()
    return str(scores), str(labels)


def _scattered(numbers: np.ndarray) -> np.ndarray:
    """Still distinct, since the factor is odd."""
    return numbers * 0x2545F4914F6CDD1D & (2**63 - 1)
