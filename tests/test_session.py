import pytest

from auc_spark.spark import session
from auc_spark.spark.session import get_session, running_session, setting


@pytest.mark.core
def test_a_setting_that_is_not_set_has_its_default(spark):
    assert setting(spark, "spark.auc.absent", "5") == "5"
    assert setting(spark, "spark.sql.sources.default") == "parquet"
    assert get_session() is running_session() is spark


@pytest.mark.parametrize(
    ("own", "file"),
    [
        ("0::/\n", "memory.max"),
        ("0::/jobs/7\n", "jobs/memory.max"),
        ("9:cpu:/other\n4:memory:/docker/abc\n", "memory/memory.limit_in_bytes"),
        ("4:memory:/slurm/7\n", "memory/slurm/7/memory.limit_in_bytes"),
    ],
)
def test_a_containers_cap_is_found_under_either_version_of_cgroups(
    own, file, tmp_path, monkeypatch
):
    (tmp_path / "own").write_text(own)
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("300000000\n")
    monkeypatch.setattr(session, "_CGROUPS", tmp_path)
    monkeypatch.setattr(session, "_OWN_CGROUPS", tmp_path / "own")
    assert session.memory_bytes() == 300_000_000
