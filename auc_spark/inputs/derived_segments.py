"""The segment columns that a table does not hold as they are: periods and bands."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from auc_spark.inputs import bands, times, values
from auc_spark.inputs.bands import BandCutter
from auc_spark.inputs.names import InputColumn
from auc_spark.inputs.periods import PeriodCutter
from auc_spark.options import Options

# Runs a step over each batch of one raw column, and sums the `rows` of the tables that it gives.
Survey = Callable[[str, Callable[[pa.ChunkedArray], pa.Table]], pa.Table]


@dataclass(frozen=True)
class Cutters:
    """Turns raw columns, by their canonical names, into segment columns."""

    periods: PeriodCutter | None
    banded: Mapping[str, tuple[InputColumn, BandCutter]]
    # The edges in use, by the user's name of the column.
    bands: Mapping[str, tuple[float, ...]]

    def __contains__(self, name: str) -> bool:
        return name in self.banded or (name == "time" and self.periods is not None)

    def cut(self, name: str, raw: pa.ChunkedArray) -> dict[str, pa.Array]:
        if name in self.banded:
            column, cutter = self.banded[name]
            return {name: cutter.cut(_numbers(column, raw))}
        assert self.periods
        return self.periods.cut(values.plain(raw))


def cutters_for(
    options: Options,
    columns: Mapping[str, InputColumn],
    types: Mapping[str, pa.DataType],
    survey: Survey,
) -> Cutters:
    """Settles what no one batch can tell: the edges, and whether the day comes first."""
    banded, edges = {}, {}
    for given, cuts in options.bands.items():
        for number, segment_column in enumerate(options.segment_columns):
            if segment_column.casefold() == given.casefold():
                name = f"segment_{number}"
                if isinstance(cuts, int):
                    histogram = survey(name, partial(_histogram, columns[name]))
                    cuts = bands.round_edges(histogram, cuts)
                banded[name], edges[given] = (columns[name], BandCutter(cuts)), cuts
    periods = None
    if "time" in columns:
        column = columns["time"]
        is_text = pa.types.is_string(values.plain_type(types["time"]))
        day_first = is_text and times.is_day_first(survey("time", _day_orders), column.name)
        periods = PeriodCutter(options, column.name, column.zone, day_first)
    return Cutters(periods, banded, edges)


def _numbers(column: InputColumn, raw: pa.ChunkedArray) -> pa.Array:
    return values.number(values.plain(raw), column, "column of `bands`")


def _histogram(column: InputColumn, raw: pa.ChunkedArray) -> pa.Table:
    return bands.histogram(_numbers(column, raw))


def _day_orders(raw: pa.ChunkedArray) -> pa.Table:
    return times.day_orders(values.plain(raw))
