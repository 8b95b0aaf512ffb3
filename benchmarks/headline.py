"""The three headline workloads: A, one AUC; B, a per-segment report; C, GAUC."""

from collections.abc import Callable

import auc_spark
from benchmarks import peers
from benchmarks.contest import AS_ON_A_CLUSTER, OURS, Bench, Timing, evaluated
from benchmarks.data import MODELS
from benchmarks.peers import Answers

SEGMENTS = [["country"], ["device"], ["country", "device"]]
CROSSES = [[], *SEGMENTS]
A = {"scores": ["v1"]}
B = {"scores": MODELS, "segments": SEGMENTS}
C = {"scores": ["v1"], "unit": "user_id", "figure": "gauc"}
WINDOW, PANDAS = "Spark window", "applyInPandas, scikit-learn"
FLOOR = "(floor: Spark hands over columns)"


def run(bench: Bench) -> None:
    bench.warm_up()
    folder, read = bench.folder("plain"), bench.reader("plain")
    a = bench.contest(
        "A: one model, overall",
        lambda: evaluated(read(), **A),
        {
            WINDOW: lambda: peers.spark_window(read(), ["v1"], [[]]),
            PANDAS: lambda: peers.spark_pandas(read(), ["v1"], [[]]),
            "MLlib, numBins=0": lambda: peers.mllib(read(), "v1"),
            "Polars, one machine": lambda: peers.polars(folder, ["v1"], [[]]),
            "DuckDB, one machine": lambda: peers.duck(folder, ["v1"], [[]]),
            FLOOR: lambda: peers.floor(read(), ["label", "v1"]),
        },
    )
    _against_peers(
        bench,
        "A: roc_auc alone",
        lambda: {("v1", "overall"): auc_spark.roc_auc(read(), "label", "v1")},
        a,
    )
    b = bench.contest(
        "B: 3 models x (overall, country, device, both)",
        lambda: evaluated(read(), **B),
        {
            PANDAS: lambda: peers.spark_pandas(read(), MODELS, CROSSES),
            WINDOW: lambda: peers.spark_window(read(), MODELS, CROSSES),
            "Polars, one machine": lambda: peers.polars(folder, MODELS, CROSSES),
            "DuckDB, one machine": lambda: peers.duck(folder, MODELS, CROSSES),
            FLOOR: lambda: peers.floor(read(), ["label", *MODELS, "country", "device"]),
        },
    )
    c = bench.contest(
        "C: GAUC by user (we add the clustered interval and every table)",
        lambda: evaluated(read(), **C),
        {
            WINDOW: lambda: peers.spark_window_gauc(read(), "v1", "user_id"),
            "Polars, one machine": lambda: peers.polars_gauc(folder, "v1", "user_id"),
            "DuckDB, one machine": lambda: peers.duck_gauc(folder, "v1", "user_id"),
            FLOOR: lambda: peers.floor(read(), ["label", "v1", "user_id"]),
        },
    )
    with bench.setting(*AS_ON_A_CLUSTER):
        for name, options, timings in (("A", A, a), ("B", B, b), ("C", C, c)):
            title = f"{name}, with the rows through Spark's shuffle, as on a cluster"
            _against_peers(bench, title, lambda o=options: evaluated(read(), **o), timings)
    _against_plain(bench, "B with a baseline", "plain", B | {"baseline": "v1"}, b)
    for kind in ("sorted", "tied"):
        _against_plain(bench, f"A, {kind}", kind, A, a)
        _against_plain(bench, f"B, {kind}", kind, B, b)


def _against_peers(
    bench: Bench, title: str, work: Callable[[], Answers], timings: dict[str, Timing]
) -> None:
    ours = bench.contest(title, work)[OURS]
    if ours.answers != timings[OURS].answers:
        raise SystemExit(f"{title}: the answers differ from our first ones.")
    if bench.with_peers:
        fastest = min(timings[name].seconds for name in timings.keys() & {WINDOW, PANDAS})
        print(f"  {fastest / ours.seconds:.2f}x the fastest Spark peer")


def _against_plain(
    bench: Bench, title: str, kind: str, options: dict, plain: dict[str, Timing]
) -> None:
    read = bench.reader(kind)
    ours = bench.contest(title, lambda: evaluated(read(), **options))[OURS]
    print(f"  {ours.seconds / plain[OURS].seconds:.2f}x the time of the plain case")
