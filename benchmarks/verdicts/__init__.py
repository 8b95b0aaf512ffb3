"""Whether the findings name a planted cause, in its place, and nothing where there is none.

Seeded. `python -m benchmarks.verdicts --help` lists the ways to run a part of it.
"""

from benchmarks.verdicts import speed
from benchmarks.verdicts.causes import CAUSES
from benchmarks.verdicts.shapes import SHAPES
from benchmarks.verdicts.suite import OVER_TIME, report

RUNS = 30
ALL_SHAPES = (*SHAPES, OVER_TIME)


def run(bench: object) -> None:
    report(ALL_SHAPES, list(CAUSES), range(RUNS))
    speed.report()
