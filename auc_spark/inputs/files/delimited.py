"""Reads CSV files as people export them, with none of the guesses of Spark's defaults."""

import re
from dataclasses import replace

from pyspark.sql import DataFrame

from auc_spark.errors import InputError
from auc_spark.inputs import names, spelling, sql
from auc_spark.inputs.files.head import Head, head_of, java_encoding
from auc_spark.inputs.files.layout import Layout, layout_of
from auc_spark.inputs.files.listing import COMPRESSED, Listing
from auc_spark.inputs.files.text_table import TextColumn, empty_input, text_table
from auc_spark.inputs.names import Wanted
from auc_spark.secrets import redact

# Spark would not split a file of this size anyway.
SMALL_FILE_BYTES = 4 * 2**20
_TELLING_COLUMNS = 16


def read_delimited(listing: Listing, wanted: Wanted | None) -> DataFrame:
    source = listing.source
    head = head_of(listing.lines, source.encoding)
    layout = head and _layout(listing, head, wanted)
    if not head or not layout:
        raise empty_input(listing)
    header = [name.strip(spelling.SPACES) for name in layout.header]
    has_header = source.reader_option("header") != "false"
    spark_checks_header = has_header and _is_plain(layout, head)
    stored = header if spark_checks_header else [f"__auc_field_{i}" for i in range(len(header))]
    fields = [sql.quoted(name) for name in stored]

    skipped = f"coalesce({', '.join(_telling(listing, header, fields, wanted))}) IS NULL"
    if has_header and not spark_checks_header:
        above = {_bare(row[: len(header)]) for row in _rows_above_data(listing, layout, wanted)}
        bare = f"translate(concat_ws('', {', '.join(fields)}), {sql.literal(_UNSEEN)}, '')"
        skipped = sql.one_of(bare, above | {""})

    whole_files = _reads_whole_files(listing, head, layout)
    reader = listing.reader(
        sep=layout.delimiter,
        escape=layout.escape,
        encoding=java_encoding(listing.spark, source.encoding or "utf-8"),
        multiLine=whole_files,
        enforceSchema=False,
        # A parser that skips columns does not notice a row of the wrong length.
        columnPruning=False,
        ignoreLeadingWhiteSpace=True,
        ignoreTrailingWhiteSpace=True,
        unescapedQuoteHandling="RAISE_ERROR",
    ).option("header", spark_checks_header)
    if whole_files and "\n" in head.text and source.reader_option("lineSep") is None:
        # Spark would expect every line to end as the first does. A CR is trimmed as a space.
        reader = reader.option("lineSep", "\n")
    malformed = f"A row does not have the header's {len(header)} fields: '\0'."
    if not whole_files:
        malformed += " If a quoted field spans lines, set the reader option multiLine=true."
    checks_quotes = whole_files and source.reader_option("multiLine") is None
    return text_table(
        listing,
        reader,
        _columns(layout, header, stored),
        wanted,
        malformed=malformed,
        skipped=skipped,
        problems=[_unclosed_quote(fields, layout.delimiter)] if checks_quotes else [],
    )


def _layout(listing: Listing, head: Head, wanted: Wanted | None) -> Layout | None:
    source = listing.source
    quote = source.reader_option("quote")
    layout = layout_of(
        head.text,
        wanted.required if wanted else set(),
        source.delimiter,
        '"' if quote is None else quote,
        source.reader_option("escape"),
    )
    if layout and not head.is_whole_file:
        layout = replace(layout, rows=layout.rows[:-1])
    if layout and source.reader_option("header") == "false":
        numbered = [f"_c{i}" for i in range(len(layout.header))]
        rows = [*layout.titles, layout.header, *layout.rows]
        layout = replace(layout, titles=[], header=numbered, rows=rows)
    return layout


def _telling(
    listing: Listing, header: list[str], fields: list[str], wanted: Wanted | None
) -> list[str]:
    """The fields that tell an empty row. Loading all of a wide table's would triple the scan."""
    # Spark 3.5.0 lacks `columnPruning`, and counts the fields only when all are loaded.
    if wanted is None or listing.spark.version.startswith("3.5.0"):
        return fields
    return [
        field
        for position, (name, field) in enumerate(zip(header, fields, strict=True))
        if position < _TELLING_COLUMNS or names.folded(name) in wanted.used
    ]


def _is_plain(layout: Layout, head: Head) -> bool:
    """Whether Spark reads the header as we do, and so can compare each file's with it."""
    distinct = {name.strip().lower() for name in layout.header}
    spaces = spelling.SPACES if '"' in head.text.partition("\n")[0] else spelling.SPACES.lstrip(" ")
    padded = any(name != name.strip(spaces) for name in layout.header)
    return not layout.titles and len(distinct) == len(layout.header) and not padded


# Spark and Python disagree on these at the edges of a cell, so rows are compared without them.
_UNSEEN = spelling.SPACES + '\ufeff"'


def _bare(row: list[str]) -> str:
    return "".join(row).translate(dict.fromkeys(map(ord, _UNSEEN)))


def _rows_above_data(listing: Listing, layout: Layout, wanted: Wanted | None) -> list[list[str]]:
    """The titles and the header of every file, each of which must have the same columns."""
    rows = [*layout.titles, layout.header]
    for file in listing.files if len(listing.files) > 1 else []:
        head = head_of(listing.lines_of(file), listing.source.encoding)
        other = head and _layout(listing, head, wanted)
        if not head or not other:
            continue
        if list(map(names.folded, other.header)) != list(map(names.folded, layout.header)):
            raise InputError(
                redact(
                    f"The files differ in their columns: one has {', '.join(other.header)} and "
                    f"another {', '.join(layout.header)}. File: {head.file}"
                )
            )
        rows += [*other.titles, other.header]
    return rows


def _reads_whole_files(listing: Listing, head: Head, layout: Layout) -> bool:
    """A task that reads a whole file follows quoted newlines, but tasks cannot share the file."""
    if asked := listing.source.reader_option("multiLine"):
        return asked.lower() == "true"
    has_wide_newlines = (listing.source.encoding or "").startswith(("utf-16", "utf-32"))
    is_one_task = head.file_size <= SMALL_FILE_BYTES or bool(COMPRESSED.search(head.file))
    return is_one_task or has_wide_newlines or layout.has_quoted_newline


def _unclosed_quote(fields: list[str], delimiter: str) -> tuple[str, str]:
    """A quote left open in the last column takes the rest of the file, and Spark says nothing."""
    mark = f"\\x{{{ord(delimiter):x}}}"
    rows_to_the_end = f"(\\n([^{mark}\\n]*{mark}){{{len(fields) - 1}}}[^{mark}\\n]*)\\s*\\z"
    found = f"contains({fields[-1]}, '\n') AND {fields[-1]} RLIKE {sql.literal(rows_to_the_end)}"
    words = (
        "A quote in the last column is not closed, and takes in the rows after it. "
        "If the field is meant so, set the reader option multiLine=true."
    )
    return found, words


def _columns(layout: Layout, header: list[str], stored: list[str]) -> list[TextColumn]:
    samples = [spelling.present(layout.column(i)) for i in range(len(header))]
    marks = [spelling.decimal_mark_of(sample) for sample in samples]
    file_mark = "," if "," in marks else "."
    columns = []
    for name, at, sample, mark in zip(header, stored, samples, marks, strict=True):
        # 1.020 is a thousand and twenty only among smaller whole numbers.
        all_marked = sample and all(re.search(f"[{file_mark}]", text) for text in sample)
        decimal = file_mark if mark == spelling.UNSETTLED and all_marked else mark
        value = f"trim({sql.quoted(at)})"
        columns.append(TextColumn(name, at, value, spelling.kind_of(sample), decimal))
    return columns
