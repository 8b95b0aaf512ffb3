"""The `auc-spark` command, which the jobs for spark-submit call too."""

import logging
import os
import sys
import traceback
import warnings
from collections.abc import Sequence

from auc_spark.cli.arguments import parse
from auc_spark.errors import AucSparkError, SourceChangedError

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    warnings.filterwarnings("ignore", module="pyspark")
    from auc_spark.cli import commands, terminal
    from auc_spark.inputs.failures import source_changes_explained
    from auc_spark.secrets import redact

    # PySpark logs a failed query as JSON, with its stack trace, before it raises the error.
    logging.disable(logging.ERROR)
    try:
        with source_changes_explained():
            return getattr(commands, arguments.pop("command"))(arguments)
    except AucSparkError as error:
        terminal.say_error(redact(str(error)))
        return FAILED if isinstance(error, SourceChangedError) else BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception:
        print(redact(traceback.format_exc()), file=sys.stderr)
        return FAILED
    finally:
        logging.disable(logging.NOTSET)
