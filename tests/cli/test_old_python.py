"""The scripts of jobs/ on a Python that is too old, as many clusters have by default."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SCRIPTS = sorted((ROOT / "jobs").glob("*.py"))
PYENV = Path(os.environ.get("PYENV_ROOT", "~/.pyenv")).expanduser()
POSING_AS_3_8 = """
import runpy, sys
sys.version_info = (3, 8, 0)
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def python_of(version):
    if version == "3.8":
        # This one needs no second Python, so it runs everywhere.
        return [sys.executable, "-c", POSING_AS_3_8]
    places = [*PYENV.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}")]
    for python in filter(None, places):
        if subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return [python]
    return pytest.skip(f"this machine has no Python {version}")


@pytest.mark.parametrize("version", ["3.8", "3.9", "3.10"])
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_a_script_names_the_version_and_the_mend(script, version):
    variables = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [*python_of(version), script]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)

    *trace, line = done.stderr.splitlines()
    assert "needs Python 3.11" in line
    assert f"Python {version}." in line
    # Airflow imports the DAG's file, and lists an error there among its import errors.
    if script.name != "auc_spark_dag.py":
        assert (trace, done.returncode) == ([], 2)
        assert "spark.pyspark.python" in line


def test_an_old_python_can_parse_all_that_runs_before_the_check():
    for file in [*SCRIPTS, ROOT / "auc_spark/__init__.py"]:
        assert ast.parse(file.read_text(), feature_version=(3, 8)).body
