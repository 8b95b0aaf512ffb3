"""Numbers the segments of a run. Tasks get the numbers, and the names stay on the driver."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.metrics.columns import Array, Columns, narrow, sum_by
from auc_spark.metrics.groups import Groups
from auc_spark.plan import segments
from auc_spark.plan.profile import Profile


@dataclass(frozen=True)
class Segmentations:
    # Which segments are whose. A segment's code is its position within its segmentation.
    ranges: Groups
    finest: list[int]
    # For each coarser segmentation, its code for each code of its finest one.
    coarser_codes: dict[int, Array]

    def __len__(self) -> int:
        return len(self.ranges)

    def codes(self, rows: Columns, number: int) -> Array:
        fine = rows[f"segment_{self.finest[number]}"]
        return self.coarser_codes[number].take(fine) if number in self.coarser_codes else fine

    def containing(self, fine: int, codes: Array) -> list[Array]:
        """The segments that hold these ones of a finest segmentation, in each that it serves."""
        return [
            self.ranges.starts[number] + self.codes({f"segment_{fine}": codes}, number).astype(int)
            for number, finest in enumerate(self.finest)
            if finest == fine
        ]


class Numbered(NamedTuple):
    segmentations: Segmentations
    # `segmentation`, `segment` and `segment_values` of every segment.
    names: pa.Table
    # About how many rows each has.
    rows: Array

    def hashes(self) -> dict[int, Array]:
        """Those of the names in each finest segmentation: all that a task needs to find a code."""
        ranges = self.segmentations.ranges
        return {
            fine: segments.hashed(self.names["segment"][ranges.starts[fine] : ranges.ends[fine]])
            for fine in set(self.segmentations.finest) - {0}
        }


def numbered(profile: Profile) -> Numbered:
    crosses = profile.options.crosses
    finest = segments.finest(profile.options)
    seen = profile.segments or {
        0: pa.table({"segment": [segments.OVERALL], "rows": [profile.rows]})
    }
    described, codes, rows = [], [], []
    for cross, fine in zip(crosses, finest, strict=True):
        own = segments.coarsened(seen[fine], crosses[fine], cross)
        described.append(segments.describe(cross, own))
        names = described[-1]["segment"].combine_chunks()
        codes.append(narrow(pc.index_in(own["segment"], names).to_numpy()))
        rows.append(sum_by(codes[-1], seen[fine]["rows"].to_numpy(), len(names)))
        profile.check_limits(dict(enumerate(map(len, described))))
    coarser_codes = {
        number: codes[number][np.argsort(codes[fine])]
        for number, fine in enumerate(finest)
        if number != fine
    }
    ranges = Groups.of_sizes(np.array([len(table) for table in described]))
    return Numbered(
        Segmentations(ranges, finest, coarser_codes),
        pa.concat_tables(described).combine_chunks(),
        np.concatenate(rows),
    )
