"""The project installed outside its checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from auc_spark.version import VERSION
from tests.platforms.support import CHECKOUT, SPARK_HOME, run

pytestmark = pytest.mark.slow

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the package as it is now, so that building leaves the checkout clean."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(CHECKOUT / "auc_spark", folder / "auc_spark")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run([*PIP, "wheel", "--no-deps", repository], folder)
    (path,) = folder.glob("*.whl")
    return path


def environment_with(folder, packages, without=()):
    """A virtual environment that has another's packages, but not auc-spark."""
    venv.create(folder / "venv", symlinks=True)
    (own,) = folder.glob("venv/lib/*/site-packages")
    for path in packages.iterdir():
        if not path.name.startswith(("auc_spark", "__", *without)):
            (own / path.name).symlink_to(path)
    return folder / "venv/bin"


def install(programs, *arguments):
    return run([*PIP, "--python", programs / "python", "install", *arguments], programs.parents[1])


def assert_it_runs(programs, folder, command=None, **variables):
    (folder / "scores.csv").write_text("y,s\n1,0.35\n1,0.8\n0,0.1\n0,0.4\n")
    flags = ["--input", "scores.csv", "--label", "y", "--score", "s", "--output", "out"]
    command = command or [programs / "auc-spark", "run", "--engine", "spark"]
    run([*command, *flags], folder, **variables)
    assert ",0.75," in (folder / "out/latest/metrics.csv").read_text()
    assert "0.750" in (folder / "out/latest/report.html").read_text()
    saved = json.loads((folder / "out/latest/run.json").read_text())
    assert (saved["engine"], saved["versions"]["auc_spark"]) == ("spark", VERSION)
    return saved["versions"]["pyspark"]


def assert_the_main_job_runs(programs, folder, spark_home):
    """A copy of it, so that Python cannot find the checkout from where it lies."""
    job = shutil.copy(CHECKOUT / "jobs/compute_auc.py", folder)
    submit = [spark_home / "bin/spark-submit", "--master=local[2]", "--conf=spark.ui.enabled=false"]
    variables = {"SPARK_HOME": spark_home, "PYSPARK_PYTHON": programs / "python"}
    return assert_it_runs(programs, folder, [*submit, job], **variables)


def test_the_wheel_brings_all_that_an_empty_environment_needs(wheel, tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    programs = tmp_path / "venv/bin"
    install(programs, "--no-compile", "--constraint", CHECKOUT / "requirements/run.txt", wheel)
    (spark_home,) = tmp_path.glob("venv/lib/*/site-packages/pyspark")
    assert assert_the_main_job_runs(programs, tmp_path, spark_home).startswith("4.")


def test_installing_from_git_keeps_a_clusters_spark_3_5(repository, tmp_path):
    (packages,) = CHECKOUT.glob(".venv-spark35/lib/*/site-packages")
    programs = environment_with(tmp_path, packages)
    url = f"git+{repository.as_uri()}"
    # A dry run first: a real uninstall would go through the links.
    assert "Would install auc-spark-" in (plan := install(programs, "--dry-run", url))
    assert len(plan.split("Would install")[1].split()) == 1

    install(programs, url)
    assert assert_the_main_job_runs(programs, tmp_path, packages / "pyspark").startswith("3.5.")


def test_an_install_without_dependencies_uses_a_spark_that_pip_cannot_see(wheel, tmp_path):
    programs = environment_with(tmp_path, Path(sysconfig.get_path("purelib")), ["pyspark", "py4j"])
    install(programs, "--no-deps", wheel)

    libraries = ":".join(map(str, SPARK_HOME.glob("python/lib/*.zip")))
    assert_it_runs(programs, tmp_path, SPARK_HOME=SPARK_HOME, PYTHONPATH=libraries)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/pyspark*"))
