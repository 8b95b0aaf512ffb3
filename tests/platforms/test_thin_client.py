"""Saving from pyspark-client, which has no JVM and no Py4J, to a real Spark Connect server."""

import pytest

from tests.platforms.support import CHECKOUT, run
from tests.results.samples import sample

pytestmark = pytest.mark.slow


def test_a_client_with_no_settings_and_few_rights_saves_to_a_catalog(
    connect_server, py_files, tmp_path
):
    sample(2).save(tmp_path / "out", date="2027-01-01")
    # Airflow's Spark provider brings pyspark-client, in place of PySpark.
    python = CHECKOUT / ".venv-airflow3/bin/python"
    command = [python, CHECKOUT / "tests/platforms/on_serverless.py", connect_server]
    assert "with no scheme: /Volumes/main/auc" in run(command, tmp_path, PYTHONPATH=py_files)
