"""What a new user types in the first ten minutes."""

import dataclasses
import json
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from auc_spark.cli import job, job_file, main
from auc_spark.cli.arguments import parse
from auc_spark.options import Options

BASE = "id,y,a,b\n1,1,.9,.1\n2,1,.4,.6\n3,0,.5,.5\n4,0,.1,.7\n"
RUN = "run s.csv --label y --score a --engine local"


@pytest.fixture
def typed(tmp_path, monkeypatch, capfd):
    """Runs a command in a folder that has s.csv, and returns its output and its messages."""
    monkeypatch.chdir(tmp_path)
    Path("s.csv").write_text(BASE)

    def run(line, code=0):
        try:
            ended = main(shlex.split(line))
        except SystemExit as stop:
            ended = stop.code
        out, err = capfd.readouterr()
        assert ended == code, err
        return out, err

    return run


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (BASE, "--label y --score a --score b"),
        (
            "pred,obs,x,y,z\nx,x,.7,.2,.1\ny,y,.2,.5,.3\nx,z,.3,.3,.4\n",
            "--label obs --class x,y,z --score model=x,y,z",
        ),
        (
            "user_id;age;is_new;Churn Label;predicted;model score\n"
            "1;30;1;yes;1;0,9\n2;41;0;no;0;0,4\n3;52;1;no;1;0,5\n4;63;0;no;0;0,1\n",
            "--label 'Churn Label' --score 'model score' --positive yes",
        ),
    ],
)
def test_a_bare_file_gets_a_command_that_runs(typed, table, flags):
    Path("s.csv").write_text(table)
    out, err = typed("run s.csv --engine local", 2)
    command = err.splitlines()[-1].strip()
    assert (out, command) == ("", f"auc-spark run s.csv --engine local {flags}")
    assert "overall" in typed(command.removeprefix("auc-spark"))[0]


def test_the_label_is_looked_for_in_its_own_table_and_positives_alone_get_a_hint(typed):
    Path("paid.csv").write_text("id,paid\n1,1\n2,1\n")
    command = "run s.csv --id id --label-input paid.csv --score a --engine local"
    assert typed(command, 2)[1].endswith(f"{command} --label paid\n")
    assert "--label-if-absent" in typed(f"{command} --label paid")[1]


def test_a_file_needs_no_flag_and_a_comma_lists_models(typed):
    out, _ = typed("run --label y s.csv --score a,b --engine local --format json")
    assert {row["model"]: row["auc"] for row in json.loads(out)} == {"a": 0.75, "b": 0.25}
    assert parse(["run", '--score="a,b",c', "--score=m=p,q"])["scores"] == ["a,b", "c", "m=p,q"]
    assert parse(["run", "a.csv", "b.csv", "--label=y"])["input"] == ["a.csv", "b.csv"]
    assert "follows no flag" in typed("run s.csv --label-input l1.csv l2.csv", 2)[1]


@pytest.mark.parametrize(
    ("flags", "point"),
    [
        ("--threshold 0.5", "threshold 0.5 0.5 1 1 1"),
        ("--fpr-target 0.1", "fpr 0.1 0.9 1 0 1"),
        ("--tpr-target 1", "tpr 1 0.4 2 1 0"),
        ("--top-count 3", "top_count 3 0.4 2 1 0"),
        ("--top-share 0.25", "top_share 0.25 0.9 1 0 1"),
        ("--precision-target 1", "precision 1 0.9 1 0 1"),
        ("--cost-fn 5", "min_cost - 0.4 2 1 0"),
    ],
)
def test_a_target_prints_its_operating_point_under_the_table(typed, flags, point):
    _, points = typed(f"{RUN} {flags}")[0].split("\n\n")
    header, row = points.splitlines()
    assert header.split()[2:8] == ["rule", "target", "threshold", "tp", "fp", "fn"]
    assert row.split()[2:8] == point.split()
    assert len(header) <= 100


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("r.html", b"<!"),
        ("r.xlsx", b"PK"),
        ("r.md", b"###"),
        ("r.csv", b'"model"'),
        ("r.json", b"["),
    ],
)
def test_an_output_with_a_files_ending_is_that_file(typed, name, start):
    typed(f"{RUN} --output new/{name}")
    assert [path.name for path in Path("new").iterdir()] == [name]
    assert Path("new", name).read_bytes().startswith(start)


def test_a_file_never_replaces_or_joins_the_input_and_a_folder_stays_a_folder(typed):
    typed(f"{RUN} --output out")
    Path("data").mkdir()
    Path("data/s.csv").write_text(BASE)
    for line in (
        "export out --to s.csv",
        "run data --label y --score a --output data/metrics.csv",
        "run 'data/*.csv' --label y --score a --output data/metrics.csv",
    ):
        assert "is part of the input" in typed(line, 2)[1]
    assert Path("s.csv").read_text() == BASE

    Path("earlier.csv").mkdir()
    typed(f"{RUN} --output earlier.csv")
    assert Path("earlier.csv/latest/run.json").is_file()


def test_a_number_that_makes_only_small_segments_gets_a_hint(typed):
    rows = np.arange(400)
    table = {"y": rows % 3 == 0, "a": rows, "age": rows % 62, "shop": [f"s{n % 62}" for n in rows]}
    pd.DataFrame(table).to_csv("s.csv")
    _, err = typed(f"{RUN} --segment age --segment shop")
    (hint,) = [line for line in err.splitlines() if line.startswith("hint:")]
    assert hint.endswith("--band age=5")


def test_the_help_opens_with_examples_and_fits_a_screen(typed):
    short, whole = typed("run --help")[0], typed("run --help-all")[0]
    assert short.splitlines()[2] == "examples:"
    assert len(short.splitlines()) <= 45
    for field in dataclasses.fields(Options):
        flag = "--" + (field.metadata["flag"] or field.name).replace("_", "-")
        assert flag in short.split()
        assert flag in whole.split()


def test_show_prints_what_run_printed_without_the_input(typed):
    out, _ = typed(f"{RUN} --threshold 0.5 --output out --date 2027-01-01")
    Path("s.csv").unlink()
    assert typed("show out --date 2027-01-01")[0] == out
    curve = json.loads(typed("show out curves --date 2027-01-01 --format json")[0])
    assert [row["threshold"] for row in curve] == [None, 0.9, 0.5, 0.4, 0.1]
    chosen = typed("show out --date 2027-01-01 --column model,gini")[0]
    assert chosen.split() == ["model", "gini", "a", "0.5000"]
    assert "Did you mean 'gini'" in typed("show out --date 2027-01-01 --column gin", 2)[1]
    assert "Did you mean 'curves'" in typed("show out curve --date 2027-01-01", 2)[1]
    assert "2027-01-01" in typed("show out", 2)[1]


def test_save_config_writes_a_job_file_that_gives_the_same_result(typed):
    Path("2027-01-01.csv").write_text(BASE)
    flags = "--label y --score a,b --segment id --threshold a=0.5 --bins 7 --engine local"
    first, _ = typed(f"run {{date}}.csv {flags} --date 2027-01-01 --save-config job.toml")
    assert tomllib.loads(Path("job.toml").read_text()) == {
        "input": ["{date}.csv"],
        "label": "y",
        "scores": ["a", "b"],
        "segments": ["id"],
        "thresholds": {"a": [0.5]},
        "bins": 7,
        "engine": "local",
    }
    assert typed("run job.toml --date 2027-01-01")[0] == first
    assert "exists already" in typed(f"{RUN} --save-config job.toml", 2)[1]
    typed(f"{RUN} --segment absent --save-config wrong.toml", 2)
    assert not Path("wrong.toml").exists()


def test_a_saved_job_file_holds_no_secret_and_asks_for_it_again(typed):
    secrets = ["--reader-option=password=hunter22", "--where=token = 'hunter23'"]
    given = job.merged({"reader_options": ["password=hunter22"], "where": "token = 'hunter23'"})
    Path("job.toml").write_bytes(job_file.content_for("job.toml", given))

    assert "hunter" not in Path("job.toml").read_text()
    assert "Give that value again" in typed(f"run job.toml {secrets[0]}", 2)[1]
    again = job.merged(parse(["run", "job.toml", *secrets]))
    assert again["reader_options"] == {"password": "hunter22"}
    assert again["where"] == "token = 'hunter23'"
