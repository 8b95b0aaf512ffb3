"""Where a result is to go, and whether it may. The command line asks before it computes."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Self

from auc_spark.analyzers.schema import table_schemas
from auc_spark.errors import OptionError
from auc_spark.options import Options
from auc_spark.options.declare import read_option, switch
from auc_spark.results.errors import OutputError, StorageError, cause_of
from auc_spark.results.identity import JobIdentity, paths_in
from auc_spark.results.layout import DateFolder, Day, dates_among, iso_date
from auc_spark.results.lease import turn
from auc_spark.results.manifest import read_manifest, run_info
from auc_spark.results.past import UNREADABLE
from auc_spark.results.storage import Location, Storage, open_storage, resolve
from auc_spark.results.stored import read_run
from auc_spark.results.swap import refuse_foreign_folder
from auc_spark.run_info import RunInfo
from auc_spark.spark.session import get_session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@dataclass(frozen=True)
class Destination:
    storage: Storage
    date_folder: DateFolder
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
        date_folder = DateFolder(iso_date(date))
        replace = read_option("replace", switch, replace)
        if catalog is not None:
            if date_folder.date is None:
                raise OptionError("`catalog` needs `date`: its tables are partitioned by date.")
            spark = spark or get_session(hive=True)
        return cls(open_storage(output, spark), date_folder, catalog, replace, spark)

    def check_plan(self, options: Options, source: Mapping[str, Any]) -> None:
        self.check(_planned(options, source), table_schemas(options))

    def latest_of_job(
        self, options: Options, source: Mapping[str, Any]
    ) -> tuple[str, Options] | None:
        """The date and options of this job's newest earlier result, or else its oldest later."""
        if (own := self.date_folder.date) is None:
            return None
        listing = self.storage.entries()
        dates = dates_among(listing)
        for date in [*(d for d in reversed(dates) if d < own), *(d for d in dates if d > own)]:
            with suppress(*UNREADABLE):
                run = read_run(self.storage, DateFolder(date), lambda run: run, listing)
                planned = _planned(options, source, run.info.models)
                if not JobIdentity.of_run(planned, own).difference(run.job):
                    return date, run.info.options
        return None

    def check(self, info: RunInfo, tables: Iterable[str]) -> None:
        storage = self.storage
        self._refuse_own_inputs(info)
        self._refuse_own_reference(info.options)
        try:
            storage.probe()
            try:
                refuse_foreign_folder(storage, self.date_folder)
            except OutputError:
                # It may have been seen in the middle of another run's swap.
                with turn(storage, self.date_folder):
                    refuse_foreign_folder(storage, self.date_folder)
            self._refuse_other_job(info, tables)
        except OSError as error:
            raise _unwritable(storage, error) from None

    def check_turn(self, info: RunInfo, tables: Iterable[str]) -> None:
        """Again under the lease, since another run may have saved meanwhile."""
        refuse_foreign_folder(self.storage, self.date_folder)
        self._refuse_other_job(info, tables)

    def _refuse_own_inputs(self, info: RunInfo) -> None:
        folder = self.storage.path(self.date_folder.name)
        for given in (*paths_in(info.source.get("input")), *paths_in(info.options.label_input)):
            # An input that cannot be resolved is not in this folder, and its reader will say why.
            with suppress(OSError):
                if _overlap(resolve(given, self.storage.spark), folder):
                    raise OutputError(
                        f"The result would go to {folder}, which overlaps the input {given}. "
                        "Choose an output folder outside the input."
                    )

    def _refuse_own_reference(self, options: Options) -> None:
        """Even with `replace`: a retry would compare the run with itself, and pass every gate."""
        if not options.reference or iso_date(options.reference_date) != self.date_folder.date:
            return
        with suppress(OSError):
            if _steps(resolve(options.reference, self.storage.spark)) == _steps(self.storage.root):
                folder = self.storage.path(self.date_folder.name)
                raise OutputError(
                    f"The result would replace its own reference, {folder}. Save it to another "
                    "folder, or under another `date` than `reference_date`."
                )

    def _refuse_other_job(self, info: RunInfo, tables: Iterable[str]) -> None:
        date_folder = self.date_folder
        job = (
            JobIdentity.of_run(info, date_folder.date) if info.models and not self.replace else None
        )
        earlier = self._saved_job() if job else None
        if job and earlier:
            job.refuse_to_erase(earlier, self.storage.path(date_folder.name))
        if self.catalog is not None and self.spark and date_folder.date:
            from auc_spark.results.catalog import check_catalog

            check_catalog(self.spark, self.catalog, tables, job, is_rerun=earlier is not None)

    def _saved_job(self) -> JobIdentity | None:
        for folder in self.date_folder.candidates(self.storage.entries()):
            if manifest := read_manifest(self.storage, folder):
                return JobIdentity.of_run(run_info(manifest), self.date_folder.date)
        return None


def _planned(options: Options, source: Mapping[str, Any], models: tuple[str, ...] = ()) -> RunInfo:
    """Before the run, the positive class is not known, nor are a long table's `models`."""
    models = models if options.model else tuple(options.scores)
    return RunInfo(options, models, "", None, 0, source=source)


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
