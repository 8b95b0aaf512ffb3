import importlib.util
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from auc_spark.diagnosis import fetch
from auc_spark.diagnosis.series import by_series, name_of
from auc_spark.report import render_html
from auc_spark.spark.arrow import from_arrow


@pytest.mark.core
@pytest.mark.parametrize("most_literals", [0, 100])
def test_shuffled_spark_tables_give_the_same_page_as_arrow(
    spark, result, tables, monkeypatch, most_literals
):
    monkeypatch.setattr(fetch, "MOST_LITERALS", most_literals)
    frames = {
        name: from_arrow(spark, table.take(np.random.default_rng(0).permutation(len(table))))
        for name, table in tables.items()
    }
    same = render_html(frames, result.info) == render_html(tables, result.info)
    assert same


@pytest.mark.core
def test_a_spark_table_of_classes_is_read_like_an_arrow_one(spark):
    table = pa.table(
        {"model": ["a", "a"], "segment": ["x", "x"], "class": ["0", "1"], "fp": [3, 4]}
    )
    for held in (table, from_arrow(spark, table)):
        rows = fetch.fetch(by_series(held), ["x"], [name_of("a", "1")], ["fp"])
        assert rows["fp"].tolist() == [4]


@pytest.mark.slow
def test_the_page_is_built_alike_from_a_zip_without_native_code(tables, result, tmp_path):
    archive = tmp_path / "packages.zip"
    with zipfile.ZipFile(archive, "w") as zipped:
        for name in ("auc_spark", "jinja2", "markupsafe", "plotly"):
            folder = Path(importlib.util.find_spec(name).origin).parent
            for path in folder.rglob("*"):
                if path.suffix not in (".so", ".pyc"):
                    zipped.write(path, path.relative_to(folder.parent))
    (tmp_path / "arguments").write_bytes(pickle.dumps((tables, result.info)))
    script = """if True:
        import pathlib, pickle, sys
        sys.path.insert(0, "packages.zip")
        import markupsafe, plotly, auc_spark.report as report
        assert all("packages.zip" in module.__file__ for module in (markupsafe, plotly, report))
        page = report.render_html(*pickle.loads(pathlib.Path("arguments").read_bytes()))
        pathlib.Path("page").write_bytes(page.encode())
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    same = (tmp_path / "page").read_bytes().decode() == render_html(tables, result.info)
    assert same
