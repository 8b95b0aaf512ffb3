"""The command as a process of its own: what it imports, and how it ends."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from auc_spark import load
from tests.platforms.support import finished, started
from tests.results.samples import contents, sample

COMMAND = [sys.executable, "-m", "auc_spark"]


@pytest.mark.slow
def test_ctrl_c_in_the_middle_of_a_spark_job_exits_130_with_one_line(tmp_path):
    temporary = tmp_path / "temporary"
    # The first row makes the file that the test waits for, and the job never ends.
    mark = "reflect('java.io.File', 'createTempFile', '000', '')"
    sql = (
        f"SELECT id % 2 AS y, length(if(id = 0, {mark}, '')) + rand() AS s FROM range(100000000000)"
    )
    temporary.mkdir()
    java = {"JAVA_TOOL_OPTIONS": f"-Djava.io.tmpdir={temporary}"}
    with started(
        [*COMMAND, "run", "--sql", sql, "--label=y", "--score=s"], tmp_path, **java
    ) as job:
        while not list(temporary.glob("000*")):
            assert job.poll() is None, (tmp_path / "log.txt").read_text()
            time.sleep(0.2)
        os.killpg(job.pid, signal.SIGINT)
        job.wait(timeout=60)
        assert finished(job, tmp_path, 130) == "Interrupted.\n"


def test_a_full_output_disk_is_one_line_and_loses_nothing(tmp_path):
    sample(2).save(tmp_path / "out")
    (tmp_path / "s.csv").write_text("y,v1,v2\n1,.9,.9\n1,.4,.4\n0,.5,.5\n0,.1,.1\n")
    flags = ["--input=s.csv", "--label=y", "--score=v1", "--score=v2", "--output=out"]

    def no_room_for_the_report():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19))

    done = subprocess.run(
        [*COMMAND, "run", *flags],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=no_room_for_the_report,
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.startswith(f"error: Cannot save to {tmp_path}/out")
    assert "too large" in line
    assert contents(load(tmp_path / "out")) == contents(sample(2))
    assert os.listdir(tmp_path / "out") == ["latest"]


WITHOUT_SPARK = """
import sys
sys.modules["pyspark"] = sys.modules["py4j"] = None
import auc_spark
from auc_spark.cli import main

assert main("run --config job.toml".split()) == 0
assert main("gate out".split()) == main("report out".split()) == 0
print(auc_spark.load("out").to_pandas("metrics").auc[0])
"""


def test_local_files_and_saved_results_need_neither_java_nor_pyspark(tmp_path):
    (tmp_path / "s.csv").write_text("y,s,w\n1,.9,1\n1,.4,1\n0,.5,3\n0,.1,3\n")
    job = 'input = "s.csv"\noutput = "out"\nlabel = "y"\nscores = "s"\nweight = "w"\n'
    (tmp_path / "job.toml").write_text(job + "[[gates]]\nmin_rows = 4")
    command = [sys.executable, "-c", WITHOUT_SPARK]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={"PATH": ""})

    assert done.stdout.endswith("\n0.75\n"), done.stderr
    assert "(25% by weight). Engine: local" in done.stderr
    assert '"engine": "local"' in (tmp_path / "out/latest/run.json").read_text()
