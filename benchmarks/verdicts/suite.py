"""Crosses the causes with the shapes, and counts the runs whose findings are right."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import binom

from benchmarks.verdicts import over_time
from benchmarks.verdicts.causes import CAUSES, Cause
from benchmarks.verdicts.shapes import SHAPES, Shape, table_of

TARGET = 0.9
OVER_TIME = "90 days"
# These warnings state a plain fact of the whole table, and blame nothing.
FACTS = {"grade"}


class Cell(NamedTuple):
    shape: str
    cause: str
    outcomes: Counter
    # False where the shape allows no effect of five standard errors, so that silence is right too.
    must_be_named: bool = True

    @property
    def right(self) -> int:
        return self.outcomes["right"]

    def is_below_target(self, cells: int) -> bool:
        """Significantly, allowing for the number of cells."""
        return binom.cdf(self.right, self.outcomes.total(), TARGET) < 0.05 / cells

    def __str__(self) -> str:
        others = [f"{what} {n}" for what, n in self.outcomes.most_common() if what != "right"]
        name = f"{self.cause}{'' if self.must_be_named else ' (small)'}, {self.shape}"
        return f"{name:45} {self.right:3} of {self.outcomes.total()}  {', '.join(others)}"


def cells(shapes: Sequence[str], causes: Sequence[str], seeds: range) -> Iterator[Cell]:
    for shape in shapes:
        if shape == OVER_TIME:
            for name, outcome in over_time.CELLS.items():
                yield Cell(shape, name, Counter(map(outcome, seeds)))
        else:
            yield from _cells_of(shape, causes, seeds)


def _cells_of(name: str, causes: Sequence[str], seeds: range) -> list[Cell]:
    """Each run has a reference of its own, which its causes share."""
    import auc_spark

    shape = SHAPES[name]
    strengths = {cause: CAUSES[cause].strength(shape) for cause in causes}
    found = [Cell(name, cause, Counter(), strengths[cause][1]) for cause in causes]
    for seed in seeds:
        random = np.random.default_rng([list(SHAPES).index(name), seed])
        earlier = table_of(shape.sampled(shape.healthy(shape.draw(random))))
        reference = auc_spark.evaluate(earlier, **shape.options)
        healthy = shape.healthy(shape.draw(random))
        for cell in found:
            cause = CAUSES[cell.cause]
            rows = shape.sampled(cause.plant(shape, healthy, strengths[cell.cause][0]))
            options = _options(shape, cause, reference)
            findings = auc_spark.evaluate(table_of(rows), **options).findings
            cell.outcomes[outcome(cause, findings, cell.must_be_named)] += 1
    return found


def _options(shape: Shape, cause: Cause, reference: object) -> dict:
    return shape.options | cause.options | ({"reference": reference} if cause.has_reference else {})


def outcome(cause: Cause, findings: list, must_be_named: bool) -> str:
    """A segment of another column overlaps the faulty one, so it is not healthy. A warning on the
    whole model for the fault of one segment is wrong, unless it only counts missing rows."""
    is_named = False
    for finding in findings:
        # 0.3.1 names only its examples, and calls some causes notes.
        places = getattr(finding, "segments", None) or [each.segment for each in finding.examples]
        is_there = cause.place in places if cause.place else not places
        if finding.kind in cause.kinds.split() and is_there and "rose" not in finding.headline:
            is_named |= any(word in finding.text for word in cause.words)
        if finding.severity == "note" or finding.kind in FACTS:
            continue
        if finding.kind not in f"{cause.kinds} {cause.symptoms}".split():
            return f"wrong: {finding.kind}"
        if cause.place and not places and finding.kind != "left_out":
            return "whole model blamed"
        column = cause.place and cause.place.split("=")[0]
        if any(place != cause.place and place.split("=")[0] == column for place in places):
            return "healthy segment"
    return "right" if is_named or not (must_be_named and cause.kinds) else "not named"


def report(shapes: Sequence[str], causes: Sequence[str], seeds: range) -> None:
    print(f"\nRuns with the right findings, of {len(seeds)} for each cause and shape")
    found = []
    for cell in cells(shapes, causes, seeds):
        print(f"  {cell}", flush=True)
        found.append(cell)
    runs = sum(cell.outcomes.total() for cell in found)
    print(f"Right in {sum(cell.right for cell in found) / runs:.1%} of {runs:,} runs.")
    print(f"The worst cell: {min(found, key=lambda cell: cell.right)}")
    below = [cell for cell in found if cell.is_below_target(len(found))]
    print(f"{len(below)} of {len(found)} cells are significantly below {TARGET:.0%}.")
    for cell in below:
        print(f"  {cell}")
