"""The `auc-spark` command, which the jobs for spark-submit call too."""

import os
import sys
from collections.abc import Sequence

from auc_spark.cli.exits import FAILED, INTERRUPTED, attempt, interrupts_noted, only_our_warnings


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with interrupts_noted(), only_our_warnings():
            from auc_spark.cli.arguments import parse

            flags = parse(sys.argv[1:] if argv is None else argv)
            from auc_spark.cli import commands

            command = getattr(commands, flags.pop("command"))
            return attempt(lambda: command(flags))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # A reader such as `head` has closed the pipe. Python would fail again flushing it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
