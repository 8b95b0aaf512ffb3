"""Puts a staged result in place of the earlier one. The caller holds the slot's lease."""

from contextlib import suppress

from auc_spark.log import log
from auc_spark.results.errors import OutputError
from auc_spark.results.layout import MANIFEST, Slot
from auc_spark.results.lease import age_of
from auc_spark.results.manifest import Manifest, read_manifest
from auc_spark.results.storage import Storage

# A younger staged folder may belong to a run that is still writing.
ABANDONED_SECONDS = 24 * 3600


def refuse_foreign_folder(storage: Storage, slot: Slot) -> None:
    """Raises OutputError unless the slot is free or holds what auc-spark wrote."""
    listing = storage.entries()
    if slot.folder not in listing:
        return
    if not listing[slot.folder].is_folder:
        found = "is a file or a link"
    elif read_manifest(storage, slot.folder):
        return
    else:
        # A rename that was cut short leaves files here, and their manifest beside the folder.
        present = storage.files(slot.folder).items()
        listed = {item for run in _manifests_beside(storage, slot) for item in run["files"].items()}
        if not present or listed.intersection(present):
            return
        found = f"holds files, but no readable {MANIFEST} of auc-spark"
    raise OutputError(
        f"{storage.path(slot.folder)} {found}, so it is left alone. "
        "Choose another output folder, or move it away."
    )


def swap_in(storage: Storage, slot: Slot, staged: str, manifest: Manifest) -> None:
    listing = storage.entries()
    kept = slot.next_kept(listing)
    try:
        if slot.folder in listing:
            storage.rename(slot.folder, kept)
        storage.rename(staged, slot.folder)
    except BaseException:
        # `load` would find the kept result, but plain Spark and pandas would not.
        with suppress(OSError):
            if slot.folder in listing and slot.folder not in storage.entries():
                storage.rename(kept, slot.folder)
        raise
    if not manifest["files"].items() <= storage.files(slot.folder).items():
        raise OSError(f"{storage.path(slot.folder)} lacks files that were just moved into it")
    try:
        _clear_away(storage, slot)
    except OSError as error:
        log.warning("The result is saved, and the next run will tidy up: %s", error)


def _manifests_beside(storage: Storage, slot: Slot) -> list[Manifest]:
    listing = storage.entries()
    folders = [*slot.kept(listing), *slot.tokens("staged", listing)]
    return [found for folder in folders if (found := read_manifest(storage, folder))]


def _clear_away(storage: Storage, slot: Slot) -> None:
    listing = storage.entries()
    ours = {MANIFEST}.union(*(run["files"] for run in _manifests_beside(storage, slot)))
    emptied = [kept for kept in slot.kept(listing) if _hand_back(storage, kept, slot.folder, ours)]
    # The manifests go last: until then they say which files are ours.
    for kept in emptied:
        for name in storage.entries(kept).keys() - {MANIFEST}:
            storage.remove(f"{kept}/{name}")
    for kept in emptied:
        storage.remove(kept)
    for staged, token in slot.tokens("staged", listing).items():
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
