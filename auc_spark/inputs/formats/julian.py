"""Dates before October 1582, which Spark stores in the Julian calendar in ORC and old Parquet.

They matter because 0001-01-01 is a common stand-in for "no date". Arrow would show 0000-12-30.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# In days since 1970: 1582-10-15, and the Julian 0000-03-01.
_FIRST_GREGORIAN_DAY = -141_427
_JULIAN_ORIGIN = -719_470
_TICKS_A_DAY = {"s": 86_400, "ms": 86_400_000, "us": 86_400_000_000}


def rebased(batch: pa.RecordBatch) -> pa.RecordBatch:
    """With each day under the year, month and day that Spark shows for it."""
    return pa.RecordBatch.from_arrays(list(map(_rebased, batch.columns)), schema=batch.schema)


def _rebased(values: pa.Array) -> pa.Array:
    kind = values.type
    is_date = pa.types.is_date32(kind)
    if not is_date and not (pa.types.is_timestamp(kind) and kind.unit in _TICKS_A_DAY):
        return values
    ticks = values.cast(pa.int32() if is_date else pa.int64())
    a_day = 1 if is_date else _TICKS_A_DAY[kind.unit]
    if (pc.min(ticks).as_py() or 0) >= _FIRST_GREGORIAN_DAY * a_day:
        return values
    days = ticks.fill_null(0).to_numpy() // a_day
    # The calendars agree in the 200s, and drift a day apart in three centuries out of four.
    centuries = (days - _JULIAN_ORIGIN) // 36_525
    drift = np.where(days < _FIRST_GREGORIAN_DAY, centuries - centuries // 4 - 2, 0)
    return pc.subtract(ticks, pa.array(drift * a_day, ticks.type)).cast(kind)
