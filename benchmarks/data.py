"""The synthetic score tables of the benchmarks, written once as Parquet."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

MODELS = ["v1", "v2", "v3"]
FILE_ROWS = 2_500_000
_COUNTRIES = pa.array([a + b for a in "ABCDE" for b in "FGHIJKLM"])
_DEVICES = pa.array(["android", "ios", "web"])


def scores(
    rows: int,
    random: np.random.Generator,
    *,
    rate: float = 0.05,
    models: int = 3,
    users: int = 10**6,
) -> pa.Table:
    """Correlated, all-distinct scores; 40 Zipf countries, 3 devices and skewed users."""
    label = random.random(rows) < rate
    signal = random.standard_normal(rows) + 1.2 * label
    zipf = 1 / np.arange(1, len(_COUNTRIES) + 1)
    columns = {"label": label.astype(np.int32)}
    for number in range(models):
        noise = (0.5 + 0.1 * number) * random.standard_normal(rows)
        columns[f"v{number + 1}"] = 1 / (1 + np.exp(3 - signal - noise))
    return pa.table(
        columns
        | {
            "country": _COUNTRIES.take(random.choice(len(zipf), rows, p=zipf / zipf.sum())),
            "device": _DEVICES.take(random.choice(3, rows, p=[0.5, 0.35, 0.15])),
            "user_id": (users * random.random(rows) ** 2).astype(np.int64),
        }
    )


def _replaced(table: pa.Table, **columns: object) -> pa.Table:
    return pa.table({name: table[name] for name in table.column_names} | columns)


def _each_score(change: Callable[[np.ndarray, np.random.Generator], np.ndarray]) -> Callable:
    def make(rows: int, random: np.random.Generator) -> pa.Table:
        table = scores(rows, random)
        return _replaced(table, **{m: change(table[m].to_numpy(), random) for m in MODELS})

    return make


def _one_huge_unit(rows: int, random: np.random.Generator) -> pa.Table:
    table = scores(rows, random)
    return _replaced(table, user_id=np.where(random.random(rows) < 0.5, 0, table["user_id"]))


def _extras(rows: int, random: np.random.Generator) -> pa.Table:
    shops = random.integers(100_000, size=rows, dtype=np.int32)
    return _replaced(scores(rows, random), shop=shops, weight=random.uniform(0.1, 10, rows))


def _days(rows: int, random: np.random.Generator) -> pa.Table:
    seconds = random.integers(30 * 86_400, size=rows).astype("m8[s]")
    return _replaced(scores(rows, random), at=np.datetime64("2027-01-01", "us") + seconds)


def _long(rows: int, random: np.random.Generator) -> pa.Table:
    wide = scores(rows // len(MODELS), random)
    shared = wide.drop_columns(MODELS)
    parts = [_replaced(shared, model=pa.repeat(m, len(wide)), score=wide[m]) for m in MODELS]
    long = pa.concat_tables(parts)
    return long.take(random.permutation(len(long)))


_MAKERS: dict[str, Callable[[int, np.random.Generator], pa.Table]] = {
    "plain": scores,
    "small files": scores,
    "tied": _each_score(lambda s, random: np.where(random.random(len(s)) < 0.9, 0.05, s)),
    "float32": _each_score(lambda s, _: s.astype(np.float32)),
    "few values": _each_score(lambda s, _: s.round(2)),
    "balanced": lambda rows, random: scores(rows, random, rate=0.5),
    "20 models": lambda rows, random: scores(rows, random, models=20),
    "200 models": lambda rows, random: scores(rows, random, models=200),
    "one model": lambda rows, random: scores(rows, random, models=1).select(["label", "v1"]),
    "huge unit": _one_huge_unit,
    "extras": _extras,
    "30 days": _days,
    "long": _long,
}


def table(kind: str, rows: int, root: Path) -> str:
    """The folder of this kind of table, which is generated unless it is there."""
    folder = root / f"{kind.replace(' ', '-')}-{rows}"
    if (folder / "_SUCCESS").exists():
        return str(folder)
    folder.mkdir(parents=True, exist_ok=True)
    file_rows = rows // 2000 if kind == "small files" else min(FILE_ROWS, -(-rows // 2))
    starts = range(0, rows, file_rows)
    random = np.random.default_rng(1)
    parts = (_MAKERS[kind](min(file_rows, rows - start), random) for start in starts)
    for number, part in enumerate(parts):
        pq.write_table(part, folder / f"part-{number:05}.parquet")
    (folder / "_SUCCESS").touch()
    return str(folder)
