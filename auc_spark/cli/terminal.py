"""Lines for a person, and a progress bar, on standard error."""

import sys
import threading
from contextlib import suppress
from typing import Any, Self

from rich.console import Console
from rich.text import Text

from auc_spark.secrets import without_known_secrets
from auc_spark.spark.session import running_session


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(text: str, mark: str = "", colour: str = "") -> None:
    lines = "\n".join(map(printable, without_known_secrets(text).split("\n")))
    Console(stderr=True, soft_wrap=True).print(Text.assemble((mark, f"bold {colour}"), lines))


def say_error(message: str) -> None:
    say(message, "error: ", "red")


class Progress:
    """A bar for Spark's running stages, on a terminal only. Without Spark it pulses."""

    def __init__(self) -> None:
        self._done = threading.Event()
        self._bar: Any = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich import progress

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}"),
                progress.BarColumn(),
                progress.TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
            )
            self._task = self._bar.add_task("Starting", total=None)
            self._bar.start()
            threading.Thread(target=self._follow, daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        if self._bar is not None:
            self._bar.stop()

    def say(self, doing: str) -> None:
        if self._bar is not None:
            self._bar.update(self._task, description=doing)

    def _follow(self) -> None:
        # Spark Connect has no tracker, and a session may stop at any time. The bar then pulses.
        while not self._done.wait(0.25):
            with suppress(Exception):
                if (spark := running_session()) is None:
                    continue
                tracker = spark.sparkContext.statusTracker()
                stages = [*filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))]
                if stages:
                    done = sum(stage.numCompletedTasks for stage in stages)
                    total = sum(stage.numTasks for stage in stages)
                    self._bar.update(self._task, completed=done, total=total + 0.5)
