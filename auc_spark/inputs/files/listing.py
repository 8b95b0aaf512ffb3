"""The files behind `input`: their names, their format and their partition columns."""

import os
import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import types as T

from auc_spark.errors import InputError
from auc_spark.inputs import sql
from auc_spark.inputs.source_options import FILE_FORMATS, Source
from auc_spark.secrets import redact

LINE = "__auc_line"
COMPRESSED = re.compile(r"\.(gz|gzip|bz2|deflate|snappy|lz4|zst|zstd)$", re.IGNORECASE)

_NOT_FOR_SPARK = ("xlsx", "xls", "ods", "zip", "feather", "arrow", "pkl")
# Such a folder also holds the files of deleted and rewritten rows.
_TABLE_LOGS = {"_delta_log": "delta", ".hoodie": "hudi"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Listing:
    spark: SparkSession
    source: Source
    # Every file as lines of bytes. Spark does the listing, as it has the cluster's credentials.
    lines: DataFrame
    files: list[str]
    format: str

    @classmethod
    def of(cls, spark: SparkSession, source: Source) -> Self:
        lines = _lines(spark, source, [_as_glob(path) for path in source.input])
        files = sorted(lines.inputFiles())
        if not files:
            raise InputError(
                redact(f"The input {', '.join(source.input)} holds no data files. ")
                + "Spark skips names that start with _ or a dot, and without the reader option "
                "recursiveFileLookup=true, subfolders not named like day=2027-01-01."
            )
        return cls(spark, source, lines, files, source.input_format or _format_of(source, files))

    def reader(self, **defaults: str | bool) -> DataFrameReader:
        reader = self.spark.read.format(self.format).options(**defaults)
        return reader.options(**self.source.reader_options)

    def load(self, reader: DataFrameReader) -> DataFrame:
        return reader.load([_as_glob(path) for path in self.source.input])

    def lines_of(self, file: str) -> DataFrame:
        return _lines(self.spark, self.source, [only(file)])

    def partition_fields(self) -> list[T.StructField]:
        """As Spark infers them, but text wherever that would turn `007` into 7."""
        return [
            field if self._keeps_spelling(field) else T.StructField(field.name, T.StringType())
            for field in self.lines.schema.fields[1:]
        ]

    def _keeps_spelling(self, field: T.StructField) -> bool:
        if not isinstance(field.dataType, T.IntegralType):
            return isinstance(field.dataType, T.DateType)
        folder = re.compile(f"/{re.escape(field.name)}=([^/]*)(?=/)", re.IGNORECASE)
        values = {value for file in self.files for value in folder.findall(unquote(file))}
        return all(re.fullmatch(f"0|-?[1-9][0-9]*|{_NULL_PARTITION}", value) for value in values)


def only(file: str) -> str:
    """The path that loads one file of a listing."""
    return escaped(unquote(file))


def file_path(columns: list[str]) -> str:
    """SQL for the file of a row. Spark's hidden column gives way to any of the same name."""
    hidden = "_metadata"
    while hidden in columns:
        hidden = f"_{hidden}"
    return f"{hidden}.file_path"


def file_column(columns: list[str]) -> str:
    return f"{file_path(columns)} AS {sql.FILE_COLUMN}"


def _lines(spark: SparkSession, source: Source, paths: list[str]) -> DataFrame:
    reader = spark.read.format("text").options(**source.reader_options).option("lineSep", "\n")
    return reader.schema(f"{LINE} string").load(paths)


def _as_glob(path: str) -> str:
    """`scores [final].csv` is a file's name if there is such a file, and otherwise a pattern."""
    return escaped(path) if os.sep == "/" and os.path.exists(path) else path


def escaped(path: str) -> str:
    """So that Spark takes no character of it for a pattern."""
    return re.sub(r"[][{}*?\\]", r"\\\g<0>", path)


def _format_of(source: Source, files: list[str]) -> str:
    for path in source.input:
        for log, name in _TABLE_LOGS.items():
            if os.path.isdir(os.path.join(path, log)):
                raise InputError(f"{path} is a {name} table. Set `input_format` to {name}.")
    examples = {}
    for file in files:
        extension = os.path.splitext(COMPRESSED.sub("", file))[1][1:].lower()
        if extension in _NOT_FOR_SPARK:
            raise InputError(
                redact(f"Spark cannot read {unquote(file)}. Save it as CSV or Parquet.")
            )
        if extension in FILE_FORMATS or extension == "avro":
            examples[FILE_FORMATS.get(extension, extension)] = unquote(file)
    if len(examples) > 1:
        raise InputError(
            redact(f"The input mixes formats: {' and '.join(examples.values())}. ")
            + "Name only the score files, with a glob such as 'scores/*.csv'."
        )
    # Spark's own default, for files such as Hive's 000000_0.
    return next(iter(examples), "parquet")
