"""The scripts behind the Makefile, on machines that lack something."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.platforms.support import CHECKOUT


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def script(name, *arguments, **variables):
    command = [shutil.which("bash"), CHECKOUT / "scripts" / name, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_a_java_that_is_too_old_is_passed_over(tmp_path):
    settings = f"    java.home = {tmp_path}\n    java.specification.version = 1.8"
    program(tmp_path / "bin/java", f"echo '{settings}' >&2")

    home = script("with-java.sh", "printenv", "JAVA_HOME", JAVA_HOME=str(tmp_path)).stdout.strip()
    assert home != str(tmp_path)
    assert (Path(home) / "bin/java").exists()


@pytest.mark.parametrize(("user", "code"), [(0, 0), (1000, 1)])
def test_root_gets_a_package_installed_and_others_get_the_command(tmp_path, user, code):
    program(tmp_path / "id", f"echo {user}")
    program(tmp_path / "sudo", "exit 1")
    program(tmp_path / "apt-get", 'echo "called with $*"')
    (tmp_path / "sh").symlink_to("/bin/sh")

    done = script("install.sh", "Java", "a-jre", "b", "c", PATH=str(tmp_path))
    assert done.returncode == code
    assert ("called with install -y -qq a-jre" in done.stderr) == (user == 0)
    assert ("sudo apt-get install -y -qq a-jre" in done.stderr) == (user != 0)


def test_without_a_new_enough_python_the_set_up_says_so(tmp_path):
    done = script("venv.sh", tmp_path / "venv", PYTHON="false")
    assert done.returncode == 1
    assert "Python 3.11 or newer" in done.stderr


@pytest.mark.slow
def test_the_zip_holds_pure_python_and_nothing_that_the_cluster_owns(py_files):
    names = zipfile.ZipFile(py_files).namelist()
    packages = {name.split("/")[0] for name in names}
    assert {"auc_spark", "rich", "jinja2", "markupsafe"} <= packages
    assert not packages & {"pyspark", "py4j", "numpy", "scipy", "pandas", "pyarrow"}
    assert not [name for name in names if name.endswith(".so")]
