"""Lets runs that race on one date take turns, on any file system.

A run writes a marker and then lists the folder: if it sees no other live marker, the turn is its
own. Of two runs, at least one sees the other. That needs no lock or atomic rename, only a listing
that shows what was written before it, which S3, GCS and ABFS give too.
"""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

from auc_spark.results.errors import StorageError
from auc_spark.results.layout import DateFolder
from auc_spark.results.storage import Storage

# A marker that has not been renewed for this long belongs to a run that was killed.
LEASE_SECONDS = 30.0
LONGEST_WAIT_SECONDS = 15 * 60.0


def new_token() -> str:
    return f"{int(time.time())}-{uuid4().hex}"


def age_of(token: str) -> float:
    return time.time() - int(token.partition("-")[0])


@contextmanager
def turn(storage: Storage, date_folder: DateFolder) -> Iterator[None]:
    marker = date_folder.beside("lease", new_token())
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 6):
            with suppress(OSError):
                storage.write(marker, b"")

    renewal = threading.Thread(target=renew, daemon=True)
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    try:
        while not _claim(storage, date_folder, marker):
            storage.remove(marker)
            if time.monotonic() > deadline:
                raise StorageError(
                    f"Another run has been saving to {storage.path(date_folder.name)} for "
                    f"{LONGEST_WAIT_SECONDS / 60:.0f} minutes. If none is running, delete "
                    f"{storage.path(date_folder.beside('lease', '*'))}"
                )
            time.sleep(random.SystemRandom().uniform(0.05, 1))
        renewal.start()
        yield
    finally:
        done.set()
        if renewal.is_alive():
            renewal.join()
        with suppress(OSError):
            storage.remove(marker)


def _claim(storage: Storage, date_folder: DateFolder, marker: str) -> bool:
    storage.write(marker, b"")
    listing = storage.entries()
    if marker not in listing:
        raise OSError(f"{storage.root} does not list a file that was just written to it")
    # Both times come from the file system's clock, so the drivers' clocks need not agree.
    now = listing[marker].modified
    for other in date_folder.tokens("lease", listing).keys() - {marker}:
        if now - listing[other].modified < LEASE_SECONDS:
            return False
        storage.remove(other)
    return True
