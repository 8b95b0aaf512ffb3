import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from pyspark.sql import SparkSession

from tests.connect_server import serving

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
os.environ["PYSPARK_PYTHON"] = sys.executable
# The tests of S3 use a server on this machine, and AWS's client must look for no other host.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

PUBLIC_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker("jvm")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One session for all tests; through Spark Connect when AUC_SPARK_TEST_CONNECT is set."""
    folder = tmp_path_factory.mktemp("spark")
    if os.environ.get("AUC_SPARK_TEST_CONNECT"):
        with serving(folder, f"spark.sql.warehouse.dir={folder / 'warehouse'}") as address:
            session = SparkSession.builder.remote(address).getOrCreate()
            yield session
            session.stop()
        return
    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .config("spark.sql.shuffle.partitions", "3")
        .config("spark.sql.warehouse.dir", str(folder / "warehouse"))
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture(scope="session")
def public_data():
    """The folder of published data sets, which their licences keep out of this repository."""
    if not PUBLIC_DATA.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"no {PUBLIC_DATA}")
    return PUBLIC_DATA
