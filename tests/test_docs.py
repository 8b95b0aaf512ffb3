"""The manual's examples run, and its reference pages leave nothing out."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from auc_spark.analyzers.schema import table_schemas
from auc_spark.cli.job import Delivery
from auc_spark.inputs.source_options import Source
from auc_spark.options import Options
from tests.manual import GUIDES, PAGES, ROOT, blocks, commands

GUIDE_DATA = "python -m benchmarks.guide_data out/guides"
NO_JAVA = {"PATH": os.path.dirname(sys.executable), "PYTHONPATH": str(ROOT)}


def checked_calls(page):
    """Each `auc-spark` command of the page, as Python that checks its exit code."""
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        code = line.partition("# exits with")[2] or 0
        for call in commands(line, "auc-spark"):
            yield f"assert main({call!r}) == {code}, {page.name!r}"


@pytest.mark.slow
def test_the_examples_run(tmp_path):
    shutil.copytree(ROOT / "conf", tmp_path / "conf")
    generate = [sys.executable, "-m", "benchmarks.demo_data", str(tmp_path / "out/demo/scores")]
    subprocess.run(generate, cwd=ROOT, check=True)
    # The examples start where `make demo` ends.
    script = ["from auc_spark.cli import main", "assert main(['run', 'conf/demo.toml']) == 0"]
    # The examples of that page run in platforms/test_cluster.py.
    for page in (page for page in PAGES if page.name != "clusters.md"):
        script += checked_calls(page)
        script += [f"exec({''.join(blocks(page, 'python'))!r}, {{}})"]
    # A process of its own, since Spark resolves a relative path against the folder it started in.
    run = [sys.executable, "-c", "\n".join(script)]
    done = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]
    assert (tmp_path / "out/mine/latest/report.html").is_file()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A folder with the job files and the guides' tables."""
    folder = tmp_path_factory.mktemp("clone")
    shutil.copytree(ROOT / "conf", folder / "conf")
    subprocess.run([sys.executable, *GUIDE_DATA.split()[1:]], cwd=folder, env=NO_JAVA, check=True)
    return folder


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.name)
def test_a_guide_runs_without_java_and_prints_what_it_quotes(guide, clone):
    assert blocks(guide, "sh")[0].startswith(GUIDE_DATA)
    script = ["from auc_spark.cli import main", *checked_calls(guide)]
    run = [sys.executable, "-c", "\n".join(script)]
    done = subprocess.run(run, cwd=clone, env=NO_JAVA, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    printed = (done.stdout + done.stderr).splitlines()

    def is_among(quoted, line):
        """A guide may leave columns out. A score's last digits depend on the processor."""
        words = (word[:14] for word in line.split())
        return all(word[:14] in words for word in quoted.split())

    quotes = "".join(blocks(guide, "text")).splitlines()
    assert quotes
    assert [q for q in quotes if not any(is_among(q, line) for line in printed)] == []


EVERY_COLUMN = [
    name
    for schema in table_schemas(Options(weight="w", unit="u")).values()
    for name in schema.names
]


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        (["options.md"], [*Options.names(), *Delivery.names()]),
        (["inputs.md"], Source.names()),
        (["metrics.md", "thresholds.md", "folds.md"], EVERY_COLUMN),
    ],
)
def test_every_option_and_column_is_documented(pages, names):
    text = "".join(page.read_text() for page in PAGES if page.name in pages)
    assert [name for name in names if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES + GUIDES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
