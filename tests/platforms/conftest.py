import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.platforms.support import CHECKOUT, run


@pytest.fixture(scope="session")
def py_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run([sys.executable, CHECKOUT / "scripts/build_zip.py", folder / "auc_spark.zip"], folder)
    return folder / "auc_spark.zip"


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    """A cluster's Python: NumPy, SciPy, pandas and pyarrow, with what they need themselves."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for name in ("numpy", "scipy", "pandas", "pyarrow", "dateutil", "tzdata", "pytz", "six"):
        for path in Path(sysconfig.get_path("purelib")).glob(f"{name}*"):
            (packages / path.name).symlink_to(path)
    return folder / "bin/python"
