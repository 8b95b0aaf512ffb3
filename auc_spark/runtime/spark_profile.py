"""Profiles a DataFrame in Spark SQL, so that only a sample and the segments reach Python."""

import re
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from auc_spark.options import limits
from auc_spark.plan import segments
from auc_spark.plan.chunks import Reader
from auc_spark.plan.profile import Profile
from auc_spark.plan.rankings import Ranking, own_rankings, shared_rankings
from auc_spark.spark.arrow import to_arrow

_SHORT_BYTES = 64


def sample_of(frame: DataFrame, reader: Reader) -> pa.Table:
    """This one scan fills any copy of the source. Several at once could each compute it."""
    wanted = [name for name in frame.columns if re.fullmatch(r"score(_\d+)+|unit|model", name)]
    share = 1 / reader.sizes.sample_stride
    return reader.check(to_arrow(frame.select(wanted).sample(fraction=share, seed=0)))


def profile_of(frame: DataFrame, sample: pa.Table, reader: Reader) -> Profile:
    profile = Profile(reader.options, rows=len(sample) * reader.sizes.sample_stride)
    for models, rows in reader.by_model(sample):
        units = reader.units(rows) if reader.options.unit else None
        profile.add_sample(reader.keys(rows, models), units)
    _add_models_and_segments(profile, frame, reader)
    _add_weight_and_gaps(profile, frame, reader)
    return profile


def _add_models_and_segments(profile: Profile, frame: DataFrame, reader: Reader) -> None:
    """Each query reads only its own columns, and one job runs them all."""
    options = reader.options
    crosses = segments.coded_crosses(options)
    wanted = {number: segments.table_columns(cross, options) for number, cross in crosses.items()}
    wanted |= {} if reader.models else {0: ["model"]}
    if not wanted:
        return
    found = _distinct(frame, wanted, profile, reader)
    numbers = found["number"].to_numpy()
    for number, columns in wanted.items():
        own = found.filter(numbers == number)
        checked = reader.check(own.select(columns))
        encoded = [segments.encode(checked[name]) for name in columns]
        if not number:
            rankings = own_rankings(encoded[0][1].to_pylist(), options)
            profile.add_sample(dict.fromkeys(rankings, np.empty(0, np.int64)), None)
        elif len(own):
            codes, seen = segments.crossed(crosses[number], encoded)
            profile.add_segments(number, seen, codes, own["rows"].to_numpy())


def _distinct(
    frame: DataFrame, wanted: dict[int, list[str]], profile: Profile, reader: Reader
) -> pa.Table:
    """Long texts are counted by their hashes, and fetched only if they are within the limits."""

    def counted(rows: DataFrame) -> pa.Table:
        queries = (
            rows.groupBy(columns).agg(F.expr("count(*) AS rows"), F.lit(number).alias("number"))
            for number, columns in wanted.items()
        )
        union = reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), queries)
        found = to_arrow(union.limit(limits.MAX_SEGMENTS + limits.MAX_MODELS + 1))
        numbers = found["number"].to_numpy()
        profile.check_limits({number: int((numbers == number).sum()) for number in wanted})
        return found

    names = {name for columns in wanted.values() for name in columns}
    texts = {n: kind for n, kind in frame.dtypes if n in names and kind in ("string", "binary")}
    shortened = {
        name: F.expr(
            f"if(octet_length({name}) > {_SHORT_BYTES}, concat(substring({name}, 1, "
            f"{_SHORT_BYTES}), CAST(string(xxhash64({name})) AS {kind})), {name})"
        )
        for name, kind in texts.items()
    }
    found = counted(frame.withColumns(shortened) if texts else frame)
    long = [n for n in texts if (pc.max(pc.binary_length(found[n])).as_py() or 0) > _SHORT_BYTES]
    if not long:
        return found
    is_too_long = " OR ".join(f"length({name}) > {limits.MAX_NAME_LENGTH}" for name in long)
    reader.check(to_arrow(frame.select(long).where(is_too_long).limit(1)))
    return counted(frame)


def _add_weight_and_gaps(profile: Profile, frame: DataFrame, reader: Reader) -> None:
    """SQL cannot read every spelling of a number, so where it is unsure it assumes a gap."""
    kinds = dict(frame.dtypes)

    def missing(ranking: Ranking, surely: bool) -> str:
        number = reader.models.index(ranking.model)
        column = ranking.column(reader.models)
        # The scores of all classes may be in one vector.
        column = column if column in kinds else f"score_{number}"
        if kinds[column] in ("double", "float") or (kinds[column] == "string" and not surely):
            found = f"isnan(coalesce(try_cast({column} AS DOUBLE), double('NaN')))"
        else:
            found = f"{column} IS NULL" if surely or "<" not in kinds[column] else "true"
        return f"({found} OR NOT only_{number})" if f"only_{number}" in kinds else found

    shared = shared_rankings(reader.models, reader.options)
    facts = [
        f"any({missing(ranking.other, False)} AND NOT {missing(ranking, True)})"
        for ranking in shared
    ]
    if reader.options.weight:
        facts.append("max(try_cast(weight AS DOUBLE))")
    if facts:
        (found,) = frame.selectExpr(*facts).collect()
        profile.with_gaps = {ranking for ranking, gap in zip(shared, found, strict=False) if gap}
        profile.heaviest_weight = (reader.options.weight and found[-1]) or 0
