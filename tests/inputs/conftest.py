import pytest

from auc_spark.inputs import storage
from auc_spark.inputs.formats import text


def pytest_collection_modifyitems(items):
    """The fixture `engine` asks for Spark too late for the usual marking."""
    for item in (item for item in items if hasattr(item, "callspec")):
        if item.callspec.params.get("engine") in ("spark", "remote"):
            item.add_marker("jvm")


@pytest.fixture(params=["true", "false"], ids=["ansi", "not ansi"])
def either_ansi_mode(request, spark):
    before = spark.conf.get("spark.sql.ansi.enabled")
    spark.conf.set("spark.sql.ansi.enabled", request.param)
    yield
    spark.conf.set("spark.sql.ansi.enabled", before)


@pytest.fixture
def engine(request, monkeypatch):
    """`remote` is Spark with files that only it can open, as on an object store."""
    name = getattr(request, "param", "local")
    if name != "local":
        request.getfixturevalue("spark")
    if name == "remote":
        monkeypatch.setattr("auc_spark.inputs.spark.listing._shares_our_disk", lambda _: False)
    return "local" if name == "local" else "spark"


@pytest.fixture
def large_files(monkeypatch):
    """Has files of a few kilobytes read in several pieces and blocks."""
    monkeypatch.setattr(text, "SMALLEST_SPAN_BYTES", 1000)
    monkeypatch.setattr(storage, "CHUNK_BYTES", 500)
