"""Saving to S3, against a server on this machine: through Hadoop's S3A, and from a client."""

import re
import signal
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import pytest
from pyarrow import fs

from auc_spark.results import destination, lease, load, loading
from auc_spark.results.storage.arrow import ArrowStorage
from tests.platforms.support import CHECKOUT, run, started
from tests.results.samples import contents, sample

pytestmark = pytest.mark.slow

TOOLS = CHECKOUT / ".venv-s3"


@dataclass
class Server:
    endpoint: str
    log: Path


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not TOOLS.is_dir():
        pytest.fail("The S3 server is not installed: run `make test-slow`.")
    folder = tmp_path_factory.mktemp("s3")
    command = [TOOLS / "bin/python", "-m", "moto.server", "--host=127.0.0.1", "--port=0"]
    with started(command, folder):
        deadline, log = time.monotonic() + 120, folder / "log.txt"
        while not (address := re.search(r"http://127\.0\.0\.1:\d+\s", log.read_text())):
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        endpoint = address[0].strip()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(urllib.request.Request(f"{endpoint}/bucket", method="PUT"), timeout=60).close()
        yield Server(endpoint, log)


@pytest.fixture
def client(server, monkeypatch):
    """Every path goes to this server through pyarrow, as a Spark Connect client's would."""
    system = fs.S3FileSystem(
        endpoint_override=server.endpoint,
        region="us-east-1",
        access_key="dummy",
        secret_key="dummy",
    )

    def open_storage(output, spark=None):
        return ArrowStorage(output, system, output.removeprefix("s3://"))

    monkeypatch.setattr(destination, "open_storage", open_storage)
    monkeypatch.setattr(loading, "open_storage", open_storage)


def test_s3a_saves_loads_judges_and_outlives_a_kill(server, client, tmp_path, monkeypatch):
    (folder,) = TOOLS.glob("lib/*/site-packages/sagemaker_pyspark/jars")
    jars = ":".join(str(*folder.glob(name)) for name in ("hadoop-aws-*", "aws-java-sdk-bundle-*"))
    python = CHECKOUT / ".venv-spark35/bin/python"
    command = [python, "-m", "tests.platforms.on_s3a", server.endpoint, jars]
    log = run(command, tmp_path, -signal.SIGKILL, PYTHONPATH=CHECKOUT, PYSPARK_PYTHON=python)
    assert "All steps passed." in log

    assert load("s3://bucket/killed").to_arrow("metrics").num_rows == 6
    monkeypatch.setattr(lease, "LEASE_SECONDS", 1)
    sample(4).save("s3://bucket/killed")
    assert contents(load("s3://bucket/killed")) == contents(sample(4))


def test_a_client_needs_rights_on_its_own_prefix_only(server, client):
    before = len(server.log.read_text())
    sample(2).save("s3://bucket/team/auc", date="2027-01-01")
    sample(3).save("s3://bucket/team/auc", date="2027-01-01")
    assert contents(load("s3://bucket/team/auc", "2027-01-01")) == contents(sample(3))

    requests = re.findall(r"(?:HEAD|GET|PUT|DELETE) (/\S*) HTTP", server.log.read_text()[before:])
    assert requests
    assert [path for path in requests if not re.search(r"team(/|%2F)auc", path)] == []
