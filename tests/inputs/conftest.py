import pytest

from auc_spark.inputs.files import delimited


@pytest.fixture(params=["true", "false"], ids=["ansi", "not ansi"])
def either_ansi_mode(request, spark):
    before = spark.conf.get("spark.sql.ansi.enabled")
    spark.conf.set("spark.sql.ansi.enabled", request.param)
    yield
    spark.conf.set("spark.sql.ansi.enabled", before)


@pytest.fixture
def large_files(monkeypatch):
    """Has small CSV files read line by line, as large ones are."""
    monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0)


@pytest.fixture(params=["small", "large"])
def either_file_size(request):
    if request.param == "large":
        request.getfixturevalue("large_files")
