"""Puts a staged result in place of the earlier one. The caller holds the date's lease."""

from contextlib import suppress

from auc_spark.log import log
from auc_spark.results.errors import OutputError
from auc_spark.results.layout import MANIFEST, DateFolder
from auc_spark.results.lease import age_of
from auc_spark.results.manifest import Manifest, read_manifest
from auc_spark.results.storage import Storage

# A younger staged folder may belong to a run that is still writing.
ABANDONED_SECONDS = 24 * 3600


def refuse_foreign_folder(storage: Storage, date_folder: DateFolder) -> None:
    """Raises OutputError unless the date's folder is free or holds what auc-spark wrote."""
    listing = storage.entries()
    if date_folder.name not in listing:
        return
    if not listing[date_folder.name].is_folder:
        found = "is a file or a link"
    elif read_manifest(storage, date_folder.name):
        return
    else:
        # A rename that was cut short leaves files here, and their manifest beside the folder.
        present = storage.files(date_folder.name).items()
        listed = {
            item for run in _manifests_beside(storage, date_folder) for item in run["files"].items()
        }
        if not present or listed.intersection(present):
            return
        found = f"holds files, but no readable {MANIFEST} of auc-spark"
    raise OutputError(
        f"{storage.path(date_folder.name)} {found}, so it is left alone. "
        "Choose another output folder, or move it away."
    )


def swap_in(storage: Storage, date_folder: DateFolder, staged: str, manifest: Manifest) -> None:
    listing = storage.entries()
    kept = date_folder.next_kept(listing)
    try:
        if date_folder.name in listing:
            storage.rename(date_folder.name, kept)
        storage.rename(staged, date_folder.name)
    except BaseException:
        # `load` would find the kept result, but plain Spark and pandas would not.
        with suppress(OSError):
            if date_folder.name in listing and date_folder.name not in storage.entries():
                storage.rename(kept, date_folder.name)
        raise
    if not manifest["files"].items() <= storage.files(date_folder.name).items():
        raise OSError(f"{storage.path(date_folder.name)} lacks files that were just moved into it")
    try:
        _clear_away(storage, date_folder)
    except OSError as error:
        log.warning("The result is saved, and the next run will tidy up: %s", error)


def _manifests_beside(storage: Storage, date_folder: DateFolder) -> list[Manifest]:
    listing = storage.entries()
    folders = [*date_folder.kept(listing), *date_folder.tokens("staged", listing)]
    return [found for folder in folders if (found := read_manifest(storage, folder))]


def _clear_away(storage: Storage, date_folder: DateFolder) -> None:
    listing = storage.entries()
    ours = {MANIFEST}.union(*(run["files"] for run in _manifests_beside(storage, date_folder)))
    emptied = [
        kept
        for kept in date_folder.kept(listing)
        if _hand_back(storage, kept, date_folder.name, ours)
    ]
    # The manifests go last: until then they say which files are ours.
    for kept in emptied:
        for name in storage.entries(kept).keys() - {MANIFEST}:
            storage.remove(f"{kept}/{name}")
    for kept in emptied:
        storage.remove(kept)
    for staged, token in date_folder.tokens("staged", listing).items():
        if age_of(token) > ABANDONED_SECONDS:
            storage.remove(staged)


def _hand_back(storage: Storage, kept: str, folder: str, ours: set[str]) -> bool:
    """Returns what someone else put in the earlier result's folder. True if none of it is left."""
    taken = storage.entries(folder)
    all_moved = True
    for name, entry in storage.entries(kept).items():
        source, target = f"{kept}/{name}", f"{folder}/{name}"
        if name in ours:
            continue
        if entry.is_folder and name in taken and taken[name].is_folder:
            inner = {own.removeprefix(f"{name}/") for own in ours if own.startswith(f"{name}/")}
            all_moved &= _hand_back(storage, source, target, inner)
        elif name in taken:
            log.warning("%s is not ours, and stays there.", storage.path(source))
            all_moved = False
        else:
            storage.rename(source, target)
    return all_moved
