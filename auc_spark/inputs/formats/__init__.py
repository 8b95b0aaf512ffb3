"""The file formats. Each is the module of its name, with one function:

    describe(listing: Listing, wanted: Wanted | None) -> Contents

To add a format, write that module and list its file extensions here.
"""

_FORMATS = {
    "parquet": ("parq", "pq"),
    "orc": (),
    "feather": ("arrow", "arrows", "ipc", "ftr"),
    "csv": ("tsv", "tab", "psv", "txt"),
    "json": ("jsonl", "ndjson"),
    "excel": ("xlsx", "xlsm", "xlsb", "xls", "ods"),
    "sas": ("sas7bdat", "xpt"),
    "stata": ("dta",),
    "spss": ("sav", "zsav"),
}
# Each format by its own name and by its file extensions.
EXTENSIONS = {each: name for name, others in _FORMATS.items() for each in (name, *others)}
# Spark's own readers give the same rows for these. The other formats are always read by ours.
SCANNED_BY_SPARK = ("parquet", "orc")
