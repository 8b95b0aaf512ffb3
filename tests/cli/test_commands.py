import csv
import io
import json
import subprocess
import sys

import pandas as pd
import pytest

from auc_spark.cli import main

RUN = [sys.executable, "-m", "auc_spark", "run", "--input=scores.csv", "--label=y", "--score=s"]
SCORES = """y,s,t,g,day,n,w
1,0.8,1,a,2027-01-01,2,0.5
1,0.7,2,a,2027-01-01,1,1
1,0.5,3,b,2027-01-01,3,2
1,0.5,4,b,2027-01-01,1,1
0,0.5,5,a,2027-01-01,1,0.1
0,0.5,6,b,2027-01-01,2,1
0,0.30000000000000004,7,,2027-01-02,1,3
"""


@pytest.fixture
def flags(spark, tmp_path):
    (tmp_path / "scores.csv").write_text(SCORES)
    return ["--input", str(tmp_path / "scores.csv"), "--label", "y", "--score", "s"]


def test_run_prints_the_table_and_says_what_is_positive(flags, capfd):
    assert main(["run", *flags, "--score", "t", "--lower-is-positive", "t", "--segment", "g"]) == 0
    out, err = capfd.readouterr()
    assert out.splitlines()[1].split()[:5] == ["overall", "s", "7", "4", "0.8333"]
    assert "no positives" in out
    assert "Positive: y = 1 (57.1%" in err
    assert "t: lower scores mean positive" in err


def test_json_and_csv_hold_every_digit(flags, capfd):
    assert main(["run", *flags, "--format", "json", "--segment", "g,day"]) == 0
    rows = json.loads(capfd.readouterr().out)
    assert (rows[0]["auc"], rows[0]["rank_sum"]) == (10 / 12, 20)
    assert rows[1]["segment_values"] == {"g": "a", "day": "2027-01-01"}
    assert main(["run", *flags, "--format", "csv", "--show", "curves"]) == 0
    curve = list(csv.DictReader(io.StringIO(capfd.readouterr().out)))
    assert [row["threshold"] for row in curve] == ["", "0.8", "0.7", "0.5", "0.30000000000000004"]
    assert main(["run", *flags, "--show", "operating_points"]) == 0
    assert " 0.30000000000000004 " in capfd.readouterr().out


def test_flags_override_the_job_file_and_a_failed_gate_exits_3(flags, tmp_path, capfd):
    job, out = tmp_path / "job.toml", str(tmp_path / "out")
    job.write_text(
        'table = "absent"\nlabel = "t"\nwhere = "day = \'{date-1}\'"\nmin_class_size = 1\n'
        "[[gates]]\nmin = 0.9\n"
    )
    dated = ["--date", "2027-01-02"]
    assert main(["run", f"--config={job}", *flags, *dated, "--output", out, "--format=json"]) == 3
    assert json.loads(capfd.readouterr().out)[0]["auc"] == 0.75
    assert main(["gate", out, *dated]) == 3
    assert "FAIL" in capfd.readouterr().err
    assert main(["report", out, *dated, "--to", str(tmp_path / "again.html")]) == 0
    assert "0.750" in (tmp_path / "again.html").read_text()

    saved = ["verify", "--saved", "--output", out, *dated, *flags[:2]]
    assert main(saved) == 0
    (tmp_path / "scores.csv").write_text(SCORES.replace("0.8", "0.1"))
    assert main(saved) == 1
    assert "MISMATCH" in capfd.readouterr().out


def test_verify_takes_from_the_job_what_was_saved_redacted(flags, tmp_path):
    flags += ["--derive", "token=g", "--where", "token = 'a'", "--output", str(tmp_path / "out")]
    assert main(["run", *flags]) == 0
    assert '"token = ***"' in (tmp_path / "out/latest/run.json").read_text()
    assert main(["verify", "--saved", *flags]) == 0
    assert main(["verify", "--saved", *flags[:2], *flags[-2:]]) == 2


def test_verify_leaves_out_the_rows_of_the_reference(flags, tmp_path):
    flags += ["--derive", "token=g", "--reference-where", "token = 'b'", f"--output={tmp_path}/out"]
    assert main(["run", *flags]) == 0
    assert "'b'" not in (tmp_path / "out/latest/run.json").read_text()
    assert main(["verify", "--saved", *flags]) == 0


def test_verify_shows_the_working_of_a_tiny_table(flags, capfd):
    assert main(["verify", *flags]) == 0
    out = capfd.readouterr().out
    assert out.count(" 3.5\n") == 4
    assert "= (20 - 10) / (4 x 3) = 0.8333333333333334" in out
    assert "Of 12 pairs, 8 are concordant and 4 tied" in out


@pytest.mark.parametrize("amounts", [["--count", "n"], ["--weight", "w", "--count", "n"]])
def test_verify_follows_segments_counts_weights_and_direction(flags, amounts, capfd):
    assert main(["verify", *flags, "--segment", "g", "--lower-is-positive", "s", *amounts]) == 0
    assert "All 4 AUCs match their row ranks, and 3 their pairs too." in capfd.readouterr().err


def test_verify_counts_no_pairs_past_its_budget(flags, monkeypatch, capfd):
    monkeypatch.setattr("auc_spark.verify.spark_sums.PAIR_BUDGET", 11)
    assert main(["verify", *flags]) == 0
    assert "and 0 their pairs too" in capfd.readouterr().err


def test_rank_writes_the_table_with_its_ranks_and_replaces_nothing(flags, tmp_path, capfd):
    command = ["rank", *flags[:2], "--score=s", "--by=g", "--where=t < 7"]
    command += ["--output", str(tmp_path / "ranks")]
    assert main(command) == 0
    ranked = pd.read_parquet(tmp_path / "ranks").sort_values("t")
    assert list(ranked) == [*SCORES.split("\n")[0].split(","), "rank"]
    assert ranked["rank"].tolist() == [3, 2, 2, 2, 1, 2]
    assert main(command) == 2
    assert "exists already" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--segmnt", "g"], "Did you mean '--segment'"),
        (["--bins", "many"], "`bins`"),
        (["--where", "day = '{date}'"], "--date"),
        (["--date", "01/02/2027"], "such as 2027-01-31"),
        (["--config", "absent.toml"], "Cannot read the job file"),
        (["--lable", "z"], "Did you mean '--label'?"),
        (["--segment", "g", "day"], "'day' follows no flag"),
        (["--output", "scores.csv"], "is part of the input"),
        (["--output", "r.html", "--catalog", "db"], "`catalog` needs `output`, the folder"),
        (["--date=2027-01-01", "--date=2027-01-02"], "--date is given twice"),
        (["--derive", "a=s + 1", "--derive", "A=s"], "'A' is given twice"),
        (["--from", "2027-01-01"], "both `from` and `to`"),
        (["--from", "2027-01-02", "--to", "2027-01-01"], "`to` must be"),
        (["--JOB_NAME", "auc", "--segmnt", "g"], "Did you mean '--segment'"),
        (["--show", "curve"], "one of metrics, curves"),
    ],
)
def test_a_mistake_in_the_options_exits_2_before_the_input_is_read(arguments, message, capfd):
    try:
        code = main([*RUN[3:], *arguments])
    except SystemExit as stop:
        code = stop.code
    out, err = capfd.readouterr()
    assert (code, out) == (2, "")
    assert message in err
    assert len(err.splitlines()) <= 2


@pytest.mark.slow
def test_a_mistake_in_the_data_is_one_line_without_spark_noise(tmp_path):
    (tmp_path / "scores.csv").write_text("y,s\n1,0.5\n0,high\n")
    done = subprocess.run(RUN, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert all(word in line for word in ("'s'", "high", "scores.csv"))
