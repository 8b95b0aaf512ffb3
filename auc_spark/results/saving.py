"""Saves a result: stages it beside its folder, then swaps it in."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from auc_spark.errors import AucSparkError, run_failures_explained
from auc_spark.gates import Gate, Verdict, checked_gates, judge, read_gates
from auc_spark.results import staging
from auc_spark.results.destination import Destination
from auc_spark.results.errors import StorageError, cause_of
from auc_spark.results.identity import JobIdentity
from auc_spark.results.layout import REPORT, Day
from auc_spark.results.lease import new_token, turn
from auc_spark.results.manifest import describe
from auc_spark.results.page import SavedAs
from auc_spark.results.past import earlier_dates
from auc_spark.results.storage import Location, Storage
from auc_spark.results.swap import swap_in
from auc_spark.results.tables import Tables
from auc_spark.spark.session import pandas_warning_hidden


@dataclass(frozen=True)
class Saved:
    folder: str
    report: str
    verdicts: list[Verdict]
    context: SavedAs = field(repr=False, compare=False)

    @property
    def passed(self) -> bool:
        return all(verdict["passed"] for verdict in self.verdicts)


@pandas_warning_hidden()
@run_failures_explained()
def save(
    result: Tables,
    output: Location,
    *,
    date: Day,
    gates: Iterable[Gate | Mapping[str, Any]],
    catalog: str | None,
    run_id: str | None,
    source: Mapping[str, Any] | None,
    replace: bool,
) -> Saved:
    gates = read_gates(gates)
    checked_gates(gates, result.info.options)
    info = dataclasses.replace(result.info, source=source or result.info.source)
    result = Tables(result.session, result.held, info)
    place = Destination.of(output, date, catalog, replace, result.session)
    place.check(info, result.held)
    storage = place.storage
    date_folder = place.date_folder

    staged = date_folder.beside("staged", new_token())
    folder = storage.path(date_folder.name)
    is_swapping = False
    try:
        with _write_failures_explained(storage):
            # From here on, what was written is read, so Spark computes no table twice.
            written, rows = staging.write_tables(result, storage, staged)
            past = partial(earlier_dates, storage, JobIdentity.of_run(info, date_folder.date))
            verdicts = judge(written, gates, date_folder.date, past)
            context = SavedAs(storage, date_folder.date, verdicts, run_id)
            saved = Saved(folder, f"{folder}/{REPORT}", verdicts, context)
            manifest = describe(result.info) | {"date": date_folder.date, "run_id": run_id}
            manifest |= {"passed": saved.passed, "table_rows": rows}
            manifest = staging.write_rest(written, storage, staged, context, manifest)
            with turn(storage, date_folder):
                place.check_turn(info, result.held)
                is_swapping = True
                swap_in(storage, date_folder, staged, manifest)
                if catalog is not None and date_folder.date:
                    # Imported here, since it needs PySpark.
                    from auc_spark.results.catalog import write_catalog

                    in_place = staging.moved(written, storage, date_folder.name, manifest)
                    write_catalog(in_place, catalog, date_folder.date)
    except BaseException:
        # Once the swap has begun, the staged manifest says whose files a cut rename has left.
        if not is_swapping:
            with suppress(OSError):
                storage.remove(staged)
        raise
    return saved


@contextmanager
def _write_failures_explained(storage: Storage) -> Iterator[None]:
    try:
        yield
    except AucSparkError:
        raise
    except OSError as error:
        raise StorageError(f"Cannot save to {storage.root}: {cause_of(error)}.") from None
