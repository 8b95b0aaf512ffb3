"""Which rows the terminal shows, and what it says around them."""

import numpy as np
import pandas as pd
import pytest

from auc_spark.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """40 shops over 20 days. The scores are noise in the shop s7, and good elsewhere."""
    monkeypatch.chdir(tmp_path)
    random, row = np.random.default_rng(0), np.arange(24_000)
    y, shop = random.random(len(row)) < 0.5, row % 40
    scores = {"id": row, "a": random.normal(1.5 * y * (shop != 7)), "fold": row % 3}
    scores |= {"shop": [f"s{n}" for n in shop], "at": np.datetime64("2020-01-01") + row // 1200}
    pd.DataFrame(scores).to_parquet("scores.parquet")
    pd.DataFrame(scores | {"y": y}).to_parquet("whole.parquet")
    pd.DataFrame({"id": row + 100, "y": y}).to_parquet("labels.parquet")

    def first_cells(flags):
        assert main(["run", "--label=y", "--score=a", "--engine=local", *flags.split()]) == 0
        out, err = capfd.readouterr()
        tables = [table.splitlines() for table in out.split("\n\n")]
        return [[line.split()[0] for line in table[1:]] for table in tables], out + err

    return first_cells


def test_of_many_segments_only_the_faulty_one_is_printed_and_folds_are_summed_up(run):
    (metrics, folds), text = run("whole.parquet --segment shop --fold fold")
    assert metrics == folds == ["overall", "shop=s7"]
    assert "Of 40 segments, 1 needs attention." in text


def test_the_latest_final_periods_are_printed_and_the_very_latest(run):
    flags = "whole.parquet --time at --every day --label-delay 5d --as-of 2020-01-21"
    (metrics,), text = run(flags)
    assert metrics[-3:] == ["day=2020-01-15", "day=2020-01-16", "day=2020-01-20"]
    assert "Of 20 days, only the latest are shown." in text
    assert "labels still arriving" in text
    assert "4,800 rows are too recent" in text


def test_the_label_join_is_counted(run):
    _, text = run("scores.parquet --label-input labels.parquet --id id")
    assert "23,900 rows matched; 100 did not, and have no label; 100 of its own rows" in text


def test_with_no_labels_yet_only_the_shift_of_the_scores_is_printed(run):
    run("whole.parquet --output earlier")
    tables, text = run("scores.parquet --reference earlier")
    assert tables == [["overall"]]
    assert text.split()[:4] == ["segment", "model", "reference_auc", "psi"]
    assert "None has a label." in text
