"""Where a result is to go, and whether it may. The command line asks before it computes."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Self

from auc_spark.declare import read_option, switch
from auc_spark.errors import OptionError
from auc_spark.results.errors import OutputError, StorageError, cause_of
from auc_spark.results.identity import Job
from auc_spark.results.layout import Day, Slot, iso_date
from auc_spark.results.lease import turn
from auc_spark.results.manifest import read_manifest
from auc_spark.results.storage import Location, Storage, open_storage, resolve
from auc_spark.results.swap import refuse_foreign_folder
from auc_spark.session import get_session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Inputs = Location | Iterable[Location] | None


@dataclass(frozen=True)
class Destination:
    storage: Storage
    slot: Slot
    catalog: str | None
    # Whether the result of another job may be erased.
    replace: bool
    spark: SparkSession | None

    @classmethod
    def of(
        cls,
        output: Location,
        date: Day = None,
        catalog: str | None = None,
        replace: bool = False,
        spark: SparkSession | None = None,
    ) -> Self:
        slot = Slot(iso_date(date))
        replace = read_option("replace", switch, replace)
        if catalog is not None:
            if slot.date is None:
                raise OptionError("`catalog` needs `date`: its tables are partitioned by date.")
            spark = spark or get_session(hive=True)
        return cls(open_storage(output, spark), slot, catalog, replace, spark)

    def check(self, job: Job | None, inputs: Inputs = (), tables: Iterable[str] = ()) -> None:
        """`job` is None while the models of a long table are not yet known."""
        storage = self.storage
        folder = self.storage.path(self.slot.folder)
        for given in [inputs] if isinstance(inputs, str | os.PathLike) else inputs or ():
            # An input that cannot be resolved is not in this folder, and its reader will say why.
            with suppress(OSError):
                if _overlap(resolve(os.fspath(given), storage.spark), folder):
                    raise OutputError(
                        f"The result would go to {folder}, which overlaps the input {given}. "
                        "Choose an output folder outside the input."
                    )
        try:
            storage.probe()
            try:
                refuse_foreign_folder(storage, self.slot)
            except OutputError:
                # It may have been seen in the middle of another run's swap.
                with turn(storage, self.slot):
                    refuse_foreign_folder(storage, self.slot)
            self._refuse_other_job(job, tables)
        except OSError as error:
            raise _unwritable(storage, error) from None

    def check_turn(self, job: Job, tables: Iterable[str]) -> None:
        """Again under the lease, since another run may have saved meanwhile."""
        refuse_foreign_folder(self.storage, self.slot)
        self._refuse_other_job(job, tables)

    def _refuse_other_job(self, job: Job | None, tables: Iterable[str]) -> None:
        storage = self.storage
        slot = self.slot
        job = None if self.replace else job
        if job and (earlier := self._saved_job()):
            if not slot.date:
                # The runs that replace each other in `latest/` may be of any dates.
                job, earlier = job.on_any_date(), earlier.on_any_date()
            job.refuse_to_erase(earlier, storage.path(slot.folder))
        if self.catalog is not None and self.spark and slot.date:
            from auc_spark.results.catalog import check_catalog

            check_catalog(self.spark, self.catalog, slot.date, tables, job)

    def _saved_job(self) -> Job | None:
        for folder in self.slot.folders(self.storage.entries()):
            if manifest := read_manifest(self.storage, folder):
                return Job.saved(manifest)
        return None


def _unwritable(storage: Storage, error: OSError) -> OutputError:
    """Only some causes are the user's to mend: a scheduler should retry after the others."""
    cause = cause_of(error)
    lasting = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENOENT)
    kind = OutputError if error.errno in lasting or "denied" in cause.lower() else StorageError
    return kind(f"Cannot write to {storage.root}: {cause}.")


def _overlap(pattern: str, folder: str) -> bool:
    """Whether the input, which may be a glob, lies in the folder or takes the folder in."""
    steps = zip(_steps(pattern), _steps(folder), strict=False)
    return all(given == own or fnmatchcase(own, given) for given, own in steps)


def _steps(path: str) -> list[str]:
    return (os.path.realpath(path) if path.startswith("/") else path).split("/")
