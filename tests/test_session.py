import pytest

from auc_spark.session import get_session, running_session, setting


@pytest.mark.core
def test_a_setting_that_is_not_set_has_its_default(spark):
    assert setting(spark, "spark.auc.absent", "5") == "5"
    assert setting(spark, "spark.sql.sources.default") == "parquet"
    assert get_session() is running_session() is spark
