"""Watches the resident memory of this process and of those that it started."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def peak_memory(
    every: float, after_each: Callable[[Counter[str]], None] = lambda peaks: None
) -> Iterator[Counter[str]]:
    """The most resident bytes seen in one process of each kind."""
    peaks: Counter[str] = Counter()
    done = threading.Event()

    def watch() -> None:
        while not done.wait(every):
            for process in (os.getpid(), *_descendants(os.getpid())):
                with suppress(OSError):
                    is_worker = b"pyspark.daemon" in Path(f"/proc/{process}/cmdline").read_bytes()
                    kind = "driver" if process == os.getpid() else "worker" if is_worker else "JVM"
                    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
                    peaks[kind] = max(peaks[kind], pages * os.sysconf("SC_PAGE_SIZE"))
            after_each(peaks)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def _descendants(process: int) -> Iterator[int]:
    with suppress(OSError):
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                yield child
                yield from _descendants(child)
