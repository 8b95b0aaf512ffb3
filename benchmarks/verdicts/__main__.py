"""Runs some cells of the verdict suite, on this code or on another release."""

import argparse
import sys

from benchmarks.verdicts import ALL_SHAPES, CAUSES, RUNS, report, speed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shapes", nargs="+", choices=ALL_SHAPES, default=ALL_SHAPES, metavar="SHAPE")
parser.add_argument("--causes", nargs="+", choices=CAUSES, default=list(CAUSES), metavar="CAUSE")
parser.add_argument("--runs", type=int, default=RUNS, help="for each cell")
parser.add_argument("--first-seed", type=int, default=0)
parser.add_argument("--release", help="a checkout whose auc_spark is judged instead")
parser.add_argument("--speed", action="store_true", help="time 100,000 segments instead")
parser.epilog = f"Shapes: {', '.join(ALL_SHAPES)}. Causes: {', '.join(CAUSES)}.".replace("%", "%%")
given = parser.parse_args()
if given.release:
    sys.path.insert(0, given.release)
if given.speed:
    speed.report()
else:
    report(given.shapes, given.causes, range(given.first_seed, given.first_seed + given.runs))
