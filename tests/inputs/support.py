"""Collects a table's checked rows as the engine meets them."""

import pickle

import pytest

from auc_spark.inputs.scores import is_path, open_scores
from auc_spark.inputs.source_options import Source
from auc_spark.inputs.spark.failures import explained_failures
from auc_spark.options import Options
from auc_spark.spark.arrow import to_arrow

both_engines = pytest.mark.parametrize("engine", ["local", "spark"], indirect=True)
every_reader = pytest.mark.parametrize("engine", ["local", "spark", "remote"], indirect=True)
in_spark = pytest.mark.parametrize("engine", ["spark", "remote"], indirect=True)
BASE = [(0, 0.1), (0, 0.5), (1, 0.4), (1, 0.9)]


def opened(table, **given):
    source = {name: given.pop(name) for name in Source.names() if name in given}
    table = Source.of({"input": table, **source}) if is_path(table) else table
    return open_scores(table, Options.of({"label": "label", "scores": "score", **given}))


def rows_of(table, **given):
    return checked_rows(opened(table, **given))


def checked_rows(scores):
    """Sorted tuples. Where there are both a frame and pieces, they must agree."""
    check, pieces = pickle.loads(pickle.dumps((scores.check, scores.pieces)))
    readings = [[raw for piece in pieces for raw in piece.read()]] if pieces else []
    if scores.spark:
        with explained_failures():
            readings.append([to_arrow(scores.frame)])
    found = [
        ordered(tuple(row.values()) for raw in tables for row in check(raw).to_pylist())
        for tables in readings
    ]
    assert repr(found[0]) == repr(found[-1])
    return found[0]


def pairs_of(table, **given):
    """As `rows_of`, with the labels as numbers, however the source spells them."""
    return ordered((int(label), *rest) for label, *rest in rows_of(table, **given))


def ordered(rows):
    return sorted(rows, key=repr)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
