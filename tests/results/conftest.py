import os
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pytest
from pyarrow import fs

from auc_spark.results import destination, loading
from auc_spark.results.storage.arrow import ArrowStorage


@dataclass(frozen=True)
class Place:
    """A file system whose files the test can also reach on the local disk."""

    disk: Path
    url: str


@pytest.fixture
def viewfs(spark, tmp_path):
    if os.environ.get("AUC_SPARK_TEST_CONNECT"):
        pytest.skip("a Connect client has no Hadoop")
    table = f"t{uuid4().hex}"
    spark.conf.set(f"fs.viewfs.mounttable.{table}.link./data", tmp_path.as_uri())
    return Place(tmp_path, f"viewfs://{table}/data")


@pytest.fixture
def local(tmp_path):
    return Place(tmp_path, str(tmp_path))


@pytest.fixture
def object_store(local, monkeypatch):
    """The Connect client's storage, which moves a folder one file at a time, over a local disk."""

    def open_storage(output, spark=None):
        storage = ArrowStorage(output, fs.LocalFileSystem(), output)
        storage.moves_folders = False
        return storage

    monkeypatch.setattr(destination, "open_storage", open_storage)
    monkeypatch.setattr(loading, "open_storage", open_storage)
    return local


@pytest.fixture(params=["local", "viewfs", "object_store"])
def place(request):
    return request.getfixturevalue(request.param)
