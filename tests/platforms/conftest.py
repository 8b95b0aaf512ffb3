import sys
import venv
from pathlib import Path

import pytest

from tests.connect_server import serving
from tests.platforms.support import CHECKOUT, run

NO_TASK_CONTEXT = """
from pyspark import TaskContext, daemon

def get():
    import sys
    if not sys._getframe(1).f_globals["__name__"].startswith("pyspark"):
        raise RuntimeError("This platform has no TaskContext.")
    return TaskContext._taskContext

TaskContext.get = get
daemon.manager()
"""


@pytest.fixture(scope="session")
def py_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run([sys.executable, CHECKOUT / "scripts/build_zip.py", folder / "auc_spark.zip"], folder)
    return folder / "auc_spark.zip"


@pytest.fixture(scope="session")
def bare_python(tmp_path_factory):
    return _bare(tmp_path_factory.mktemp("bare"), like=sys.prefix)


@pytest.fixture(scope="session")
def connect_server(tmp_path_factory):
    """The address of a server whose Python has NumPy 1, no auc-spark and no TaskContext."""
    folder = tmp_path_factory.mktemp("server")
    python = _bare(folder / "python", like=CHECKOUT / ".venv-spark35")
    (packages,) = folder.glob("python/lib/*/site-packages")
    (packages / "no_task_context.py").write_text(NO_TASK_CONTEXT)
    daemon = "spark.python.daemon.module=no_task_context"
    with serving(folder, daemon, worker_python=python) as address:
        yield address


def _bare(folder, like):
    """A cluster's Python: NumPy, SciPy, pandas and pyarrow, with what they need themselves."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for name in ("numpy", "scipy", "pandas", "pyarrow", "dateutil", "tzdata", "pytz", "six"):
        for path in Path(like).glob(f"lib/*/site-packages/{name}*"):
            (packages / path.name).symlink_to(path)
    return folder / "bin/python"
