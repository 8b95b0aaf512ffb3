"""The first lines of a text file, from which its layout is learnt without a scan."""

import codecs
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession

from auc_spark.errors import InputError
from auc_spark.inputs.files.listing import LINE
from auc_spark.secrets import redact

HEAD_LINES = 1_000
_LONGEST_LINE = 2**20
# All that Spark 4 reads unless it is told to allow Java's other encodings.
_STANDARD_ENCODINGS = ("utf-8", "ascii", "iso8859-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


@dataclass(frozen=True)
class Head:
    text: str
    file: str
    file_size: int
    is_whole_file: bool


def head_of(lines: DataFrame, encoding: str | None) -> Head | None:
    """The start of the file that Spark reads first, which is the largest. None if all are empty."""
    rows = lines.selectExpr(
        f"substring(CAST({LINE} AS BINARY), 1, {_LONGEST_LINE}) AS line",
        "_metadata.file_path AS file",
        "_metadata.file_size AS size",
    ).take(HEAD_LINES)
    if not rows:
        return None
    file = unquote(rows[0].file)
    own = [row.line for row in rows if row.file == rows[0].file]
    uncut = list(takewhile(lambda line: len(line) < _LONGEST_LINE, own))
    data = b"\n".join(own[: len(uncut) + 1])
    try:
        # Incremental, because the head may end in the middle of a character.
        text = codecs.getincrementaldecoder(encoding or "utf-8")().decode(data)
    except UnicodeError:
        raise InputError(redact(f"{undecodable(encoding)} File: {file}")) from None
    is_whole_file = len(uncut) == len(own) < HEAD_LINES
    return Head(text.removeprefix("\ufeff"), file, rows[0].size, is_whole_file)


def undecodable(encoding: str | None) -> str:
    return (
        f"A file holds bytes that are not {(encoding or 'utf-8').upper()} text. "
        "Set `encoding` to the file's, such as cp1252, gbk or utf-16."
    )


def java_encoding(spark: SparkSession, encoding: str) -> str:
    if encoding not in _STANDARD_ENCODINGS:
        # Left set, because Spark looks at it each time that the files are read.
        spark.conf.set("spark.sql.legacy.javaCharsets", "true")
    renamed = {"ascii": "US-ASCII", "iso8859-1": "ISO-8859-1", "mac-roman": "MacRoman"}
    return renamed.get(encoding, encoding.replace("-le", "le").replace("-be", "be"))
