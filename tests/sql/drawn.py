"""A table of awkward values, and random expressions over it from the list that needs no JVM."""

import datetime
import math
import re
from decimal import Decimal

import pyarrow as pa

from auc_spark.sql.zones import INSTANT, WALL_TIME

ROWS = 24
_FRACTIONS = [0.0, -0.0, 0.7, -2.5, 3.0, 16777217.0, 3e9, -1e19, math.nan, math.inf, 1e-7]
# Around both clock changes of New York, a year's end, and before 1970.
_TIMES = [
    datetime.datetime.fromisoformat(time)
    for time in (
        *("2027-03-14 02:30", "2027-03-14 07:30", "2026-11-01 01:30", "2026-11-01 05:30"),
        *(
            "2026-11-01 06:30:15.25",
            "2027-01-01 00:00",
            "2027-01-02 03:00",
            "1969-12-31 23:59:59.5",
        ),
    )
]
_VALUES = {
    "tiny": (pa.int8(), [0, 1, -1, 7, 127, -128]),
    "i": (pa.int32(), [0, 1, 2, -3, 10, 25, 16777217, 2**31 - 1, -(2**31)]),
    "big": (pa.int64(), [0, 1, -7, 100, 2**53 + 1, 2**63 - 1, -(2**63)]),
    "f": (pa.float32(), _FRACTIONS),
    "d": (pa.float64(), _FRACTIONS),
    "money": (pa.decimal128(6, 2), list(map(Decimal, ["0", "0.70", "-2.50", "9999.99", "0.05"]))),
    "flag": (pa.bool_(), [True, False]),
    "s": (pa.string(), ["", "a", " Ab ", "a%b", "O'B", "\tx\n", "İß", "ΟΔΟΣ", "a.c", "😀bc", "US"]),
    "digits": (
        pa.string(),
        [
            "7",
            " -007 ",
            "+3",
            "1.5",
            ".5",
            "1e3",
            "2d",
            "NaN",
            "-inf",
            "",
            "x",
            "1,5",
            "3000000000",
        ],
    ),
    "written": (
        pa.string(),
        [
            *("2027-01-02", "2027-1-2 3:04", " 2027-03-14 02:30:00 ", "2027-01-02T23:00:00.5Z"),
            *("2027-01-02 01:00:00-09:30", "2027-02-30", "2027-01-02 25:00:00", "2027", "2027-03"),
            *(
                "01/02/2027",
                "20270102",
                "",
                "2026-11-01 01:30:00.1234567",
                "2027-01-02 09:00:00+09",
            ),
        ],
    ),
    "day": (pa.date32(), [time.date() for time in _TIMES]),
    "at": (INSTANT, _TIMES),
    "wall": (WALL_TIME, _TIMES),
    "p": (pa.list_(pa.float64()), [[], [0.1], [0.2, None, 0.7], [0.5, 0.25, 0.25]]),
    "u": (
        pa.struct({"age": pa.int32(), "City": pa.string()}),
        [{"age": 30, "City": "Oslo"}, {"age": None, "City": None}],
    ),
}
_LEAVES = {
    "whole": ["tiny", "i", "i", "big", "u.age", "0", "2", "-3", "10", "3000000000", "5L"],
    "fraction": ["f", "d", "d", "money", "0.7", "-2.50", "100.0", "1e-7", "0.5D", "p[1]", "p[0]"],
    "text": ["s", "s", "digits", "u['city']", "'a'", '"US"', "''", r"'O\'B'", "chr(39)"],
    "date": ["day", "day", "DATE '2027-01-02'", "to_date(written)"],
    "time": [
        "at",
        "wall",
        "TIMESTAMP '2026-11-01 06:00:00Z'",
        "TIMESTAMP_NTZ '2027-01-02 03:00:00'",
    ],
    "truth": ["flag", "flag", "true", "d > 0.7", "f = 0.7", "i = '2'"],
}
_CHOICES = [
    "if(<truth>, <own>, <own>)",
    "CASE WHEN <truth> THEN <own> WHEN <truth> THEN <own> END",
    "CASE <whole> WHEN 0 THEN <own> WHEN 1 THEN NULL ELSE <own> END",
    "[coalesce|nvl|ifnull|nullif](<own>, <own>)",
]
_FORMS = {
    "whole": [
        "(<whole> [+|-|*|%] <whole>)",
        "(<whole> + <whole> % <whole> * <whole>)",
        "[abs|-](<whole>)",
        "[floor|ceil](<number>)",
        "[cast|try_cast](<number> AS [int|bigint])",
        "[cast|try_cast]([digits|i] AS [int|long|smallint])",
        "cast(<truth> AS int)",
        "[int|bigint](<number>)",
        "length(<text>)",
        "[year|quarter|month|day|dayofmonth|dayofweek](<moment>)",
        "[hour|minute|second](<moment>)",
    ],
    "fraction": [
        "(<fraction> [+|-|*|/|%] <number>)",
        "(<number> / <number>)",
        "[abs|-](<fraction>)",
        "[cast|try_cast]([digits|<number>] AS [double|float])",
        "[float|double](<number>)",
        "coalesce(<fraction>, <whole>)",
    ],
    "text": [
        "[lower|upper|trim|ltrim|rtrim](<text>)",
        "[substring|substr](<text>, [1|2|0|-2|-5], [1|3|0|-1])",
        "[substring|left](<text>, [2|0|-1])",
        "concat(<text>, '-', [<text>|<whole>|<date>])",
        "(<text> || <text>)",
        "cast([<whole>|<truth>|<date>] AS string)",
        "string(<whole>)",
    ],
    "date": ["[to_date|date](<moment>)", "[cast|try_cast](<moment> AS date)"],
    "time": [
        "date_trunc('[year|QUARTER|mm|week|day|hour|minute|second]', <moment>)",
        "to_timestamp(<moment>)",
        "[cast|try_cast](<moment> AS [timestamp|timestamp_ntz])",
    ],
    "truth": [
        "(<number> [=|==|!=|<>|<|<=|>|>=|<=>] <number>)",
        "(<text> [=|!=|<|>=|<=>|IS DISTINCT FROM] <text>)",
        "([<date>|<time>] [=|<|>=] [<moment>|<moment>|'2027-01-02'|'2026-11-01 01:30:00'])",
        "(<number> [|NOT] BETWEEN <number> AND <number>)",
        "(<number> [|NOT] IN ([0|0.7|NULL], 3, [1|-2.5]))",
        "(<text> [|NOT] IN ('a', ['US'|NULL]))",
        "(<date> IN ('2027-01-02', '2026-11-01') OR i IN ('1', '25'))",
        "(<text> [|NOT] [LIKE|ILIKE] '[a%|%b|_|%x%|a.c|_bc|%B%|]')",
        "([<number>|<text>|<time>|p|u] IS [|NOT] NULL)",
        "((<truth>) IS [|NOT] [TRUE|FALSE])",
        "([|NOT] <truth> [AND|OR] <truth> [AND|OR] <truth>)",
        "[isnull|isnotnull|isnan](<fraction>)",
        "(i != 0 AND big / i > 1)",
        "cast([<whole>|d] AS boolean)",
    ],
}
_EITHER = {"number": ["whole", "fraction"], "moment": ["date", "time", "time", "written"]}


def table(random):
    columns = {"id": pa.array(range(ROWS))}
    for name, (kind, values) in _VALUES.items():
        drawn = [*values, None, *random.choices([*values, None], k=ROWS - len(values) - 1)]
        random.shuffle(drawn)
        columns[name] = pa.array(drawn, kind)
    return pa.table(columns)


def expressions(random, rounds):
    """Each form stands at the top once in each round."""
    forms = [(kind, form) for kind, own in _FORMS.items() for form in (*own, *_CHOICES)]
    return [_filled(random, kind, form, 1) for _ in range(rounds) for kind, form in forms]


def _filled(random, kind, form, depth):
    form = re.sub(r"\[([^][]*\|[^][]*)\]", lambda found: random.choice(found[1].split("|")), form)
    return re.sub(
        r"<(\w+)>", lambda found: _drawn(random, found[1].replace("own", kind), depth), form
    )


def _drawn(random, kind, depth):
    kind = random.choice(_EITHER.get(kind, [kind]))
    if kind == "written":
        return kind
    if depth == 0 or random.random() < 0.6:
        return random.choice(_LEAVES[kind])
    return _filled(random, kind, random.choice([*_FORMS[kind], *_CHOICES]), depth - 1)
