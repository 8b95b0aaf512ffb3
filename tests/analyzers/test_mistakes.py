import numpy as np
import pytest
from hypothesis import given, settings

from auc_spark import SourceChangedError
from auc_spark.runtime.local import LocalRuntime
from tests.analyzers.samples import cases
from tests.engines import in_process, in_spark, labelled, rows_of


@settings(max_examples=10)
@given(cases(size=120))
def test_mistakes_are_the_worst_rows_however_the_table_is_cut(case):
    table, options, sizes = case
    table = table.append_column("case", [[f"r{number:03}" for number in range(len(table))]])
    found = in_process(table, **options, **sizes, id="case", mistakes=7, keep="g")["mistakes"]
    sign = -1 if "lower_is_positive" in options else 1
    for outcome, side in (("negative", -sign), ("positive", sign)):
        rows = [row for row in table.to_pylist() if row["y"] == (outcome == "positive")]
        worst = sorted(rows, key=lambda row: (side * row["s"], row["case"]))[:7]
        assert [
            (row["rank"], row["id"], row["score"], row["g"], row.get("count"))
            for row in rows_of(found, outcome=outcome)
        ] == [
            (rank, row["case"], row["s"], row["g"], row["n"] if "count" in options else None)
            for rank, row in enumerate(worst, start=1)
        ]


def test_a_mistake_shows_every_score_and_keeps_clashing_columns_apart():
    table = labelled([0.9, 0.2], [0.8], t=[0.1, None, 0.3], Rank=[1, 2, None], model=list("=ab"))
    found = in_process(table, label="y", scores=["s", "t"], mistakes=1, keep=["Rank", "model"])
    columns = ["model", "outcome", "id", "score_s", "score_t", "kept_Rank", "kept_model"]
    assert [tuple(row.values()) for row in found["mistakes"].select(columns).to_pylist()] == [
        ("s", "negative", None, 0.8, 0.3, None, "b"),
        ("s", "positive", None, 0.2, None, "2", "a"),
        ("t", "negative", None, 0.8, 0.3, None, "b"),
        ("t", "positive", None, 0.9, 0.1, "1", "="),
    ]


@pytest.mark.parametrize(("more", "others"), [({}, []), ({"baseline": "a"}, [("b", 0.4)])])
def test_a_long_tables_mistakes_show_the_scores_that_are_paired(more, others):
    table = {"m": list("aabb"), "k": [1, 2, 2, 1], "y": [1, 0, 0, 1], "s": [0.1, 0.2, 0.3, 0.4]}
    table["note"] = ["one", "two", "two", "one"]
    options = {"label": "y", "scores": "s", "model": "m", "id": "k", "keep": "note"}
    found = in_process(table, **options, **more, mistakes=5)["mistakes"]
    (row,) = rows_of(found, model="a", outcome="positive")
    assert (row["id"], row["note"], row["scores"]) == ("1", "one", [("a", 0.1), *others])


def test_a_mistake_among_classes_names_the_true_one():
    table = {"y": list("abc"), "p": [[0.2, 0.7, 0.1], [0.1, 0.8, 0.1], [0.3, 0.3, 0.4]]}
    found = in_process(table, label="y", scores="p", classes=list("abc"), mistakes=1)["mistakes"]
    (row,) = rows_of(found, outcome="negative", **{"class": "b"})
    assert (row["true_class"], row["score"], row["score_p"]) == ("a", 0.7, 0.7)


@pytest.mark.core
@pytest.mark.parametrize(
    "by",
    [{"segments": ["g"]}, {"segments": ["x"], "bands": {"x": 3}, "time": "at", "every": "day"}],
    ids=["values", "bands and periods"],
)
def test_spark_finds_the_mistakes_of_a_segmented_job(spark, by):
    row = np.random.default_rng(0).permutation(3_000)
    table = {"y": row % 2, "s": row / 10, "g": row % 7, "x": row % 100}
    table["at"] = np.datetime64("2027-01-01") + row % 3
    job = {"label": "y", "scores": "s", "mistakes": 2, "keep": "g"} | by
    found = in_spark(spark, table, partitions=2, bucket_rows=500, **job)["mistakes"]
    assert [(row["outcome"], row["score"], row["g"]) for row in found.to_pylist()] == [
        ("negative", 299.8, "2"),
        ("negative", 299.6, "0"),
        ("positive", 0.1, "1"),
        ("positive", 0.3, "3"),
    ]


def test_a_table_that_changes_before_the_second_read_is_refused(monkeypatch):
    read = LocalRuntime.read

    def changing(self, step, last=True, unused=()):
        if last:
            next(iter(self._chunks[0][0].keys.values()))[0] += 1
        return read(self, step, last)

    monkeypatch.setattr(LocalRuntime, "read", changing)
    with pytest.raises(SourceChangedError):
        in_process(labelled([0.9], [0.8]), label="y", scores="s", mistakes=1)
