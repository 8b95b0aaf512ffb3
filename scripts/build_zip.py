"""Builds the zip for `spark-submit --py-files`: auc_spark and its pure-Python dependencies.

Usage: python scripts/build_zip.py dist/auc_spark.zip
"""

import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = Path(__file__).resolve().parents[1]
# Spark brings its own Python code, and native code cannot be loaded from a zip.
FROM_THE_CLUSTER = {"pyspark", "numpy", "scipy", "pandas", "pyarrow", "python-dateutil"}
# Only workbooks and the files of SAS, Stata and SPSS need these.
FROM_THE_CLUSTER |= {"python-calamine", "pyreadstat"}
# MarkupSafe has a Python fallback for its one extension.
LEFT_OUT = (".pyc", ".so", ".pyd", ".c", "/RECORD", "/direct_url.json")


def dependencies(name: str) -> set[str]:
    needed = (Requirement(line) for line in distribution(name).requires or ())
    names = {need.name.lower() for need in needed if not need.marker or need.marker.evaluate()}
    names -= FROM_THE_CLUSTER
    return names.union(*map(dependencies, names))


def members() -> Iterator[tuple[str, Path]]:
    for path in (PROJECT / "auc_spark").rglob("*"):
        if path.is_file():
            yield path.relative_to(PROJECT).as_posix(), path
    for name in dependencies("auc-spark"):
        for file in distribution(name).files or ():
            # Scripts and Jupyter extensions are installed outside the package.
            if ".." not in file.parts:
                yield file.as_posix(), Path(str(file.locate()))


def main(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in sorted(members()):
            if not name.endswith(LEFT_OUT):
                archive.write(path, name)
    print(f"Built {target}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
