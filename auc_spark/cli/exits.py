"""How a command ends: its exit code, and one line in place of a trace."""

import logging
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from auc_spark.cli import terminal
from auc_spark.errors import AucSparkError, run_failures_explained
from auc_spark.log import log
from auc_spark.secrets import redact
from auc_spark.spark.session import is_connect, running_session

DONE = 0
FAILED = 1
BAD_INPUT = 2
GATE_FAILED = 3
INTERRUPTED = 130

_interrupted = threading.Event()


def gravest(codes: Iterable[int]) -> int:
    """A date with no result is graver than one whose result failed a gate."""
    return max(codes, key=[DONE, GATE_FAILED, BAD_INPUT, FAILED].index)


def attempt(step: Callable[[], int]) -> int:
    """The step's exit code. If it fails, says why."""
    try:
        with run_failures_explained():
            return step()
    except BrokenPipeError:
        raise
    except Exception as error:
        # Ctrl-C breaks off a call to the JVM, which then raises some unrelated error.
        if _interrupted.is_set():
            raise KeyboardInterrupt from None
        if isinstance(error, AucSparkError):
            terminal.say_error(str(error))
            return error.exit_code
        print(redact(traceback.format_exc()), file=sys.stderr)
        return FAILED


@contextmanager
def interrupts_noted() -> Iterator[None]:
    ended = threading.Event()

    def interrupt(*_: object) -> None:
        _interrupted.set()
        threading.Thread(target=_cancel_spark_jobs, args=(ended,), daemon=True).start()
        raise KeyboardInterrupt

    _interrupted.clear()
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        ended.set()
        signal.signal(signal.SIGINT, usual or signal.default_int_handler)


def _cancel_spark_jobs(ended: threading.Event) -> None:
    """Otherwise PySpark would wait for its job before it exits.

    This runs in a thread of its own, because the main thread may be blocked in a call to Java.
    """
    with suppress(Exception):
        while not ended.wait(0.1) and (spark := running_session()):
            if is_connect(spark):
                spark.interruptAll()
            else:
                spark.sparkContext.cancelAllJobs()


@contextmanager
def only_our_warnings() -> Iterator[None]:
    """Prints our log, each line once, and none of PySpark's or Py4J's.

    They log a failed query, with its stack trace, before they raise its error. Their loggers and
    handlers are made only then, so the records are muted where they are created.
    """
    usual = logging.getLogRecordFactory()
    handler = _Warnings(logging.WARNING)

    def record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        made = usual(*arguments, **keywords)
        if made.name.partition(".")[0] != log.name:
            made.levelno = logging.NOTSET - 1
        return made

    logging.setLogRecordFactory(record)
    log.addHandler(handler)
    log.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pyspark")
            warnings.filterwarnings("ignore", "PySpark")
            yield
    finally:
        log.propagate = True
        log.removeHandler(handler)
        logging.setLogRecordFactory(usual)


class _Warnings(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := redact(record.getMessage())) not in self._said:
            self._said.add(message)
            terminal.say(message, "warning: ", "yellow")
