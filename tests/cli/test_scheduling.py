"""What a scheduler meets: ranges of dates, verdicts as JSON, warnings, and its own flags."""

import json
import logging
import runpy
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from auc_spark import load
from auc_spark.cli import dates, job, main
from auc_spark.cli.arguments import parse
from auc_spark.cli.exits import attempt, only_our_warnings
from auc_spark.errors import OptionError

JOBS = Path(__file__).parents[2] / "jobs"
JOB = """
input = "{folder}/{{date}}.csv"
output = "{folder}/out"
label = "y"
scores = "s"
min_class_size = 1
engine = "local"

[[gates]]
max_drop_vs_previous = 0.1
allow_first_date = true
"""
GOOD, BAD = "y,s\n1,.9\n1,.4\n0,.5\n0,.1\n", "y,s\n1,.2\n1,.6\n0,.4\n0,.8\n"


@pytest.fixture
def config(tmp_path):
    """Five days: good, bad, with no file, bad and good."""
    for day, rows in {1: GOOD, 2: BAD, 4: BAD, 5: GOOD}.items():
        (tmp_path / f"2027-01-0{day}.csv").write_text(rows)
    (tmp_path / "job.toml").write_text(JOB.format(folder=tmp_path))
    return f"--config={tmp_path}/job.toml"


def test_a_range_runs_every_date_and_exits_with_the_gravest_code(config, tmp_path, capfd):
    assert main(["run", config, "--from=2027-01-01", "--to=2027-01-05", "--format=json"]) == 2
    out, err = capfd.readouterr()
    aucs = [(row["date"][-1], row["auc"]) for row in json.loads(out)]
    assert aucs == [("1", 0.75), ("2", 0.25), ("4", 0.25), ("5", 0.75)]
    assert "These failed a gate: 2027-01-02, 2027-01-04\nThese were refused: 2027-01-03" in err

    assert main(["gate", f"{tmp_path}/out", "--date=2027-01-04", "--format=json"]) == 3
    (verdict,) = json.loads(capfd.readouterr().out)
    assert (verdict["against"], verdict["failing"]) == ("2027-01-01", {"overall": ["s"]})
    assert main(["run", config, "--from=2027-01-04", "--to=2027-01-05"]) == 3


@pytest.mark.parametrize("elsewhere", [[], ["--title={date}"], ["--reference=out/{date-1}"]])
def test_a_range_that_would_save_the_same_rows_under_every_date_is_refused(
    config, tmp_path, capfd, elsewhere
):
    undated = [config, f"--input={tmp_path}/2027-01-01.csv", *elsewhere]
    assert main(["run", *undated, "--from=2027-01-01", "--to=2027-01-02"]) == 2
    assert "the same rows for every date" in capfd.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_damaged_date_is_a_warning_and_no_pass_and_its_report_is_one_line(
    config, tmp_path, capfd
):
    assert main(["run", config, "--date=2027-01-01"]) == 0
    (part,) = tmp_path.glob("out/*/metrics/*.parquet")
    part.write_bytes(bytes(part.stat().st_size))
    capfd.readouterr()

    assert main(["run", config, "--date=2027-01-05"]) == 3
    assert "warning: 2027-01-01 is left out" in capfd.readouterr().err
    assert main(["report", f"{tmp_path}/out", "--date=2027-01-01", f"--to={tmp_path}/r.html"]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "is corrupt" in line


def test_another_job_is_refused_before_it_reads_its_input(config, tmp_path, capfd):
    assert main(["run", config, "--date=2027-01-01"]) == 0
    assert main(["run", config, "--date=2027-01-01", "--bins=5"]) == 0
    other = ["run", config, "--date=2027-01-01", f"--input={tmp_path}/z.csv"]
    assert main(other) == 2
    assert "another job" in capfd.readouterr().err
    (tmp_path / "z.csv").write_text(GOOD)
    assert main([*other, "--replace"]) == 0


def test_each_date_of_a_range_can_be_held_to_its_own_reference(config, tmp_path, capfd):
    assert main(["run", config, "--from=2027-01-01", "--to=2027-01-02"]) == 3
    capfd.readouterr()
    reference = [f"--reference={tmp_path}/out", "--reference-date={date-3}", "--show=stability"]
    main(["run", config, "--from=2027-01-04", "--to=2027-01-05", *reference, "--format=json"])
    assert [row["change"] for row in json.loads(capfd.readouterr().out)] == [-0.5, 0.5]


def test_a_number_of_bands_keeps_its_edges_from_date_to_date(config, tmp_path):
    for day, youngest in ((1, 20), (2, 50)):
        rows = [f"{n % 2},{n % 2 + n / 1000},{youngest + n // 2}" for n in range(80)]
        (tmp_path / f"2027-01-0{day}.csv").write_text("\n".join(["y,s,age", *rows]))
    main(["run", config, "--from=2027-01-01", "--to=2027-01-02", "--band=age=2"])

    saved = [load(tmp_path / "out", f"2027-01-0{day}").info.options.bands for day in (1, 2)]
    assert saved == [{"age": (40,)}, {"age": (40,)}]


def test_a_span_of_days_in_a_path_is_a_path_for_each_day():
    given = {"label_input": "in/{date-1..date+1}/*", "as_of": "{date+2}", "date": "2026-12-31"}
    filled = dates.filled(given)
    assert filled["label_input"] == ["in/2026-12-30/*", "in/2026-12-31/*", "in/2027-01-01/*"]
    assert filled["as_of"] == "2027-01-02"
    for wrong in ({"input": "{date..date-1}"}, {"where": "day = '{date..date+1}'"}):
        with pytest.raises(OptionError, match="A span of days"):
            dates.filled(given | wrong)


def test_a_flag_overrides_one_name_of_a_table_in_the_job_file(tmp_path):
    (tmp_path / "job.toml").write_text('[reader_options]\nversionAsOf = 3\nUser = "ann"')
    flags = parse(["run", f"--config={tmp_path}/job.toml", "--reader-option=user=bob"])
    assert job.merged(flags)["reader_options"] == {"versionAsOf": 3, "user": "bob"}


@pytest.mark.parametrize("script", [["compute_auc.py"], ["scheduled_step.py", "run"]])
def test_a_job_takes_glues_flags_and_ends_without_sys_exit(config, tmp_path, monkeypatch, script):
    glue = "true --JOB_NAME auc --JOB_RUN_ID jr_1 --enable-metrics --TempDir s3://b/t --conf a=b"
    monkeypatch.setattr(sys, "argv", [*script, *glue.split(), config, "--date=2027-01-01"])
    runpy.run_path(str(JOBS / script[0]), run_name="__main__")
    assert (tmp_path / "out/date=2027-01-01/run.json").exists()


def test_a_scheduled_step_says_how_it_ended_and_only_for_its_own_run(
    config, tmp_path, monkeypatch, capfd
):
    def last_line(*arguments):
        monkeypatch.setattr(sys, "argv", ["scheduled_step.py", *arguments])
        with suppress(SystemExit):
            runpy.run_path(str(JOBS / "scheduled_step.py"), run_name="__main__")
        return capfd.readouterr().out.splitlines()[-1].removeprefix("auc-spark ")

    gate = ["gate", f"{tmp_path}/out", "--date=2027-01-01"]
    assert last_line("run", config, "--date=2027-01-01", "--run-id=a") == "run a ended with code 0."
    assert last_line(*gate, "--run-id", "a") == "gate a ended with code 0."
    assert last_line(*gate, "--run-id", "b") == "gate b ended with code 2."


def test_only_our_log_reaches_the_terminal(capfd):
    theirs = logging.Logger("py4j")
    theirs.addHandler(logging.StreamHandler(sys.stderr))
    with only_our_warnings():
        theirs.error("A long trace")
        logging.getLogger("auc_spark.inputs").warning("See https://host/?sig=hunter22")
    assert capfd.readouterr().err == "warning: See https://host/?sig=***\n"


def test_a_full_disk_is_one_line_and_worth_a_retry(capfd):
    def fill():
        with open("/dev/full", "w") as file:
            return file.write("x")

    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    assert attempt(fill) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert "A disk is full (No space left on device)" in line
