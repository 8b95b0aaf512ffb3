"""Turns the failures of Spark that the input caused into short errors."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from auc_spark.errors import AucSparkError, InputError, LimitError, OptionError
from auc_spark.inputs.compression import DAMAGED
from auc_spark.secrets import redact
from auc_spark.sql.text import REFUSAL_END, REFUSAL_START

_LONGEST_DETAIL = 300
_FILE = re.compile(
    r"(?:reading file|CSV file:|footer for file:?|in file|ORC file|schema of file|Exception:)\s+"
    r"(?:\w*FileStatus\{path=)?(\w+:/[^\s;]*[^\s;.:,])"
)
# These can pass on a retry, which a scheduler does not make after an InputError.
_NOT_THE_INPUT = re.compile(
    r"TimeoutException|timed out|Connection (?:refused|reset)|SocketException|UnknownHostException"
    r"|OutOfMemoryError|No space left|Too many open files|FetchFailed|/blockmgr-|SlowDown"
    r"|Status Code: 5\d\d|BlockMissingException|SQLTransient|SQLRecoverable"
)
# A pattern in Spark's message, and ours. {0} is the pattern's first group. The first match wins.
_CAUSES = [
    (r"Path does not exist: (\S*[^\s.])", "The input {0} does not exist."),
    (
        r"Relative path in absolute URI: \.?([^\n]*?)(?:\.crc)?\n",
        "Spark cannot handle the colon in the file name '{0}'. Rename the file.",
    ),
    (
        r"column: \[([^\]]*)\], physicalType: (\w+), logicalType: ([\w(),<>]+)",
        "The files differ in the type of column '{0}': {2} in one and {1} in another.",
    ),
    (
        r"Failed to merge incompatible data types (\S+) and (\S*[^\s.])",
        "The files differ in the type of a column: {0} in one and {1} in another.",
    ),
    (r"not a gzip file", "A file is not packed with gzip, as its name says. Rename it."),
    (
        r"is not a Parquet file|Malformed ORC file|not read footer|CANNOT_READ_FILE_FOOTER"
        r"|ParquetDecodingException|can not read class org.apache.parquet|ChecksumException"
        r"|Unexpected end of input stream|ZipException|incorrect header check"
        r"|invalid (?:stored block|distance|block type|code lengths)|gzip stream CRC failure",
        DAMAGED,
    ),
    (
        r"FileNotFound(?:Exception|Error): ([^\n]*)|FILE_NOT_EXIST",
        "A file of the input is gone or cannot be opened. {0}",
    ),
    (
        r"Failed to find (?:the )?data source: (\S*[^\s.])",
        "Spark has no source named '{0}'. Check `input_format`, or add its jar with --packages.",
    ),
    (
        r"No FileSystem for scheme \"?(\w+)|Class org.apache.hadoop.fs.(\w+)\S* not found",
        "Spark has no connector for {0}{1}:// paths. Add its jar with --packages.",
    ),
    (
        r"No suitable driver",
        "Spark has no JDBC driver for this URL. Add its jar with --jars or --packages.",
    ),
    (r"Conflicting (?:directory|partition)", "The input's folders are not partitioned alike."),
    (r"MALFORMED_RECORD_IN_PARSING[^\n]*?parsing: ([^\n]*)", "A row is malformed: {0}"),
    (
        r"\[(?:CAST_INVALID_INPUT|CAST_OVERFLOW|DIVIDE_BY_ZERO|REMAINDER_BY_ZERO|ARITHMETIC_OVERFLOW"
        r"|INVALID_ARRAY_INDEX\w*|CANNOT_PARSE_TIMESTAMP)[\w.]*\] ([^\n]*?)(?: If necessary|"
        r" SQLSTATE|\n)",
        "An SQL expression failed on a row: {0}",
    ),
    (r"\b(?!Spark)\w*SQL\w*Exception: ([^\n]*)", "The database refused the read: {0}"),
    (r"FAILED_READ_FILE.*Caused by: ([^\n]*)", "A file cannot be read: {0}"),
]


@contextmanager
def explained_failures(subject: str | None = None) -> Iterator[None]:
    """Wraps Spark calls that read the input. Failures with another cause pass through.

    `subject` names the option whose text Spark is given inside, and takes the blame if Spark
    rejects it.
    """
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"A file of the input is gone or cannot be opened. {error}") from None
    except Exception as error:
        is_sparks = type(error).__module__.startswith(("pyspark", "py4j"))
        explained = _explain(error, subject) if is_sparks else None
        if explained is None:
            raise
        # Without the cause, whose text may hold a secret.
        raise explained from None


def _explain(error: Exception, subject: str | None) -> AucSparkError | None:
    report = _whole_report(error)
    start, end = re.escape(REFUSAL_START), re.escape(REFUSAL_END)
    if refusal := re.search(f"{start}(.*?){end}", report, re.DOTALL):
        kind = LimitError if f"LimitError: {REFUSAL_START}" in report else InputError
        return kind(re.sub(r"\r?\n", r"\\n", refusal[1]))
    if _NOT_THE_INPUT.search(report):
        return None
    for pattern, words in _CAUSES:
        if cause := re.search(pattern, report, re.DOTALL):
            details = (_shortened(group or "") for group in cause.groups())
            file = _FILE.search(report)
            where = f" File: {file[1]}" if file else ""
            return InputError(words.format(*details).strip() + where)
    if subject is None:
        return None
    if re.search("Analysis|Parse|IllegalArgument", type(error).__name__):
        first_line = str(error).strip().partition("\n")[0]
        detail = re.sub(r"^\[[\w.]+\] |;? ?(?:SQLSTATE: |line \d+ pos).*", "", first_line)
        return OptionError(f"{subject}: {_shortened(detail)}")
    return None


def _whole_report(error: Exception) -> str:
    """The message with its Java causes, which PySpark keeps apart under several names."""
    trace = getattr(error, "_stackTrace", None) or getattr(error, "stackTrace", None)
    return f"{error}\n{trace or getattr(error, '_stacktrace', None) or ''}"


def _shortened(detail: str) -> str:
    detail = redact(detail)
    return detail if len(detail) <= _LONGEST_DETAIL else detail[:_LONGEST_DETAIL] + "..."
