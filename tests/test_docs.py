"""The manual's examples run, and its reference pages leave nothing out."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from auc_spark.cli import main
from auc_spark.cli.job import Delivery
from auc_spark.inputs.source import Source
from auc_spark.options import Options
from auc_spark.schema import table_schemas

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("auc-spark ")]


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    shutil.copytree(ROOT / "conf", folder / "conf")
    generate = [sys.executable, "-m", "benchmarks.demo_data", str(folder / "out/demo/scores")]
    subprocess.run(generate, cwd=ROOT, check=True)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") or commands(p)], ids=lambda p: p.name
)
def test_the_examples_run(page, demo_folder):
    # A process of its own, since Spark resolves a relative path against the folder it started in.
    calls = [f"assert main({command!r}) == 0" for command in commands(page)]
    script = "\n".join([f"from {main.__module__} import main", *calls, *blocks(page, "python")])
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=demo_folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("options.md", [*Options.names(), *Delivery.names()]),
        ("inputs.md", Source.names()),
        (
            "metrics.md",
            [
                name
                for schema in table_schemas(Options(weight="w", unit="u")).values()
                for name in schema.names
            ],
        ),
    ],
)
def test_every_option_and_column_is_documented(page, names):
    text = (ROOT / "docs" / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
