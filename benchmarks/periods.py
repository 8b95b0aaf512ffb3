"""What it costs to have B for each of 30 days too, in both runtimes."""

from functools import partial

from benchmarks.contest import Bench, evaluated
from benchmarks.headline import B

DAILY = B | {"time": "at", "every": "day"}


def run(bench: Bench) -> None:
    bench.warm_up()
    folder, read = bench.folder("30 days"), bench.reader("30 days")
    ways = {
        "Spark, from a DataFrame": lambda job: evaluated(read(), **job),
        "No JVM": lambda job: evaluated(folder, **job, engine="local"),
    }
    print("\nB with 30 days")
    for title, way in ways.items():
        seconds = bench.in_turns({"B": partial(way, B), "daily": partial(way, DAILY)})
        ratio = seconds["daily"] / seconds["B"]
        print(f"  {title:<34}{seconds['daily']:10.4g} s   {ratio:.2f}x B", flush=True)
