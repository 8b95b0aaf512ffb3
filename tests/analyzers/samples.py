"""Seeded tables with ties, weights, counts and units, and the oracle's rows for them."""

from fractions import Fraction

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from tests import oracle


def table_of(seed, size, digits=3, shift=0.0):
    random = np.random.default_rng(seed)
    p = 1 / (1 + np.exp(-random.normal(shift - 0.5, 1.3, size)))
    unit = np.where(random.random(size) < 0.3, 0, random.integers(size // 4, size=size))
    return pa.table(
        {
            "y": random.random(size) < p,
            "s": np.where(random.random(size) < 0.2 * (seed % 2), 0.5, p.round(digits)),
            "g": random.choice(["a", "b"], size, p=[0.7, 0.3]),
            "w": random.choice([0.5, 1, 8], size),
            "n": random.choice([1, 1, 2], size),
            "u": pa.array(unit, mask=random.random(size) < 0.1),
            "cash": random.integers(1, 500, size) / 4,
        }
    )


@st.composite
def cases(draw, size=260):
    """A seed, the options and how to cut the table up."""
    optional = {"weight": "w", "count": "n", "unit": "u", "lower_is_positive": ["s"]}
    options = {name: value for name, value in optional.items() if draw(st.booleans())}
    options |= {"label": "y", "scores": "s", "segments": "g"}
    sizes = {"bucket_rows": draw(st.sampled_from([24, 60, 10**4])), "partitions": 2}
    table = table_of(draw(st.integers(0, 10**6)), size, draw(st.sampled_from([1, 3])))
    return table, options, sizes


def records(table, options, segment="overall"):
    """With `count` expanded."""
    return [
        row
        for row in table.to_pylist()
        for _ in range(row["n"] if "count" in options else 1)
        if segment in ("overall", f"g={row['g']}")
    ]


def oracle_rows(table, options, segment="overall"):
    sign = -1 if "lower_is_positive" in options else 1
    return [
        oracle.Row(
            sign * row["s"],
            row["y"],
            Fraction(row["w"] if "weight" in options else 1),
            row["u"] if "unit" in options else None,
        )
        for row in records(table, options, segment)
    ]


def counted(**segments):
    """From each segment's positives and negatives at the scores 1, 2, 3, ..."""
    return pa.Table.from_pylist(
        [
            {"g": name, "y": y, "s": score, "n": count}
            for name, classes in segments.items()
            for y, counts in zip((1, 0), classes, strict=True)
            for score, count in enumerate(counts, start=1)
        ]
    )
