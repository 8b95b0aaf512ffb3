"""Collects a score frame as the engine meets it."""

from auc_spark.errors import InputError
from auc_spark.inputs.canonical import score_frame
from auc_spark.inputs.failures import explained_failures
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.source import Source, read_source
from auc_spark.options import Options


def options_of(**given):
    return Options.of({"label": "label", "scores": "score", **given})


def rows_of(table, **given):
    """Sorted tuples without the `problem` column, whose first message is raised."""
    frame = score_frame(table, options_of(**given)).frame
    with explained_failures():
        rows = [row.asDict() for row in frame.collect()]
    for row in rows:
        if problem := row.pop("problem", None):
            raise InputError(problem)
    return ordered(tuple(row.values()) for row in rows)


def read_rows(spark, input, **given):
    source = {name: given.pop(name) for name in Source.names() if name in given}
    wanted = Wanted.by(options_of(**given))
    table = read_source(spark, Source.of({"input": input, **source}), wanted)
    return rows_of(table, **given)


def ordered(rows):
    return sorted(rows, key=repr)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def physical_plan(frame, capsys):
    frame.explain("formatted")
    return capsys.readouterr().out
