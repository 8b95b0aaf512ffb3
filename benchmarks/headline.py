"""The headline workloads on Spark: one AUC, a per-segment report, GAUC, and a launch."""

from collections.abc import Callable
from dataclasses import replace

from benchmarks import peers
from benchmarks.contest import OURS, Bench, Timing, evaluated
from benchmarks.data import MODELS
from benchmarks.peers import Answers

SEGMENTS = [["country"], ["device"], ["country", "device"]]
CROSSES = [[], *SEGMENTS]
A = {"scores": ["v1"]}
B = {"scores": MODELS, "segments": SEGMENTS}
C = {"scores": ["v1"], "unit": "user_id", "figure": "gauc"}
D = B | {"baseline": "v1"}
E = D | {"unit": "user_id"}
TITLES = {
    "A": "A: one model, overall",
    "B": "B: 3 models x (overall, country, device, both)",
    "C": "C: GAUC by user (we add the clustered interval)",
    "D": "D: B with a paired baseline",
    "E": "E: D with users as the unit",
}
ARROW, WINDOW, PANDAS = "applyInArrow, NumPy", "Spark window", "applyInPandas, scikit-learn"
ONE_TASK = "(the whole table in one task)"
FLOOR = "(floor: Spark hands over columns)"


def run(bench: Bench) -> None:
    bench.warm_up()
    folder, read = bench.folder("plain"), bench.reader("plain")
    ways = {
        "A": {
            ARROW: lambda: peers.spark_arrow(read(), ["v1"], [[]]),
            ONE_TASK: lambda: peers.spark_one_task(read(), ["v1"], [[]]),
            FLOOR: lambda: peers.floor(read(), ["label", "v1"]),
        },
        "B": {
            ARROW: lambda: peers.spark_arrow(read(), MODELS, CROSSES),
            ONE_TASK: lambda: peers.spark_one_task(read(), MODELS, CROSSES),
            FLOOR: lambda: peers.floor(read(), ["label", *MODELS, "country", "device"]),
        },
        "C": {
            WINDOW: lambda: peers.spark_window_gauc(read(), "v1", "user_id"),
            FLOOR: lambda: peers.floor(read(), ["label", "v1", "user_id"]),
        },
        "D": {ARROW: lambda: peers.spark_arrow(read(), MODELS, CROSSES, paired=True)},
        "E": {},
    }
    for name, options in zip("ABCDE", (A, B, C, D, E), strict=True):
        timings = bench.contest(TITLES[name], lambda o=options: evaluated(read(), **o), ways[name])
        _against_first_peer(
            bench, "from the path", lambda o=options: evaluated(folder, **o), timings
        )


def older_ways(bench: Bench) -> None:
    """One run each, since they take minutes."""
    bench.warm_up()
    read = bench.reader("plain")
    replace(bench, warm_ups=0, repeats=1).contest(
        TITLES["A"],
        lambda: evaluated(read(), **A),
        {
            WINDOW: lambda: peers.spark_window(read(), ["v1"], [[]]),
            PANDAS: lambda: peers.spark_pandas(read(), ["v1"], [[]]),
            "MLlib, numBins=0": lambda: peers.mllib(read(), "v1"),
        },
    )


def _against_first_peer(
    bench: Bench, title: str, work: Callable[[], Answers], timings: dict[str, Timing]
) -> None:
    ours = bench.time(work)
    for key, value in ours.answers.items():
        if abs((value or 0) - (timings[OURS].answers[key] or 0)) > 1e-12:
            raise SystemExit(f"{title}: the answers differ from our first ones.")
    name = next((name for name in timings if name != OURS), OURS)
    lead = timings[name].seconds / ours.seconds
    print(f"  {f'{OURS} {title}':<34}{ours.seconds:10.4g} s   {lead:.2f}x {name}", flush=True)
