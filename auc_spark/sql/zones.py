"""Between instants and the time on the wall in some zone."""

import pyarrow as pa
import pyarrow.compute as pc

# Spark's TIMESTAMP and TIMESTAMP_NTZ.
INSTANT = pa.timestamp("us", "UTC")
WALL_TIME = pa.timestamp("us")


def on_wall(zone: str, instants: pa.Array) -> pa.Array:
    return pc.local_timestamp(instants.cast(pa.timestamp("us", zone)))


def as_instant(zone: str, wall: pa.Array) -> pa.Array:
    """As in Java, a time that a clock change skips or repeats has the offset from before it."""
    near = pc.assume_timezone(wall, zone, ambiguous="earliest", nonexistent="earliest")
    return pc.add(near.cast(INSTANT), pc.subtract(wall, pc.local_timestamp(near)))
