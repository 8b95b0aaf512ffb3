"""What SAS, Stata and SPSS share: pyreadstat reads the job's columns once, and they are kept.

pandas has readers too, but it reads a 0 in a SAS transport file as 5e-79, and lacks version 8.
"""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import partial

import pyarrow as pa

from auc_spark.errors import InputError
from auc_spark.inputs.compression import DAMAGED
from auc_spark.inputs.formats import columnar
from auc_spark.inputs.formats.columnar import Footer
from auc_spark.inputs.formats.contents import PIECE_ROWS, Contents, Needs, library, opened_as
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.storage import Share
from auc_spark.inputs.table import in_file

_GROUP_ROWS = PIECE_ROWS // 8


def contents(
    listing: Listing, wanted: Wanted | None, title: str, readers: Mapping[bytes, str]
) -> Contents:
    """`readers` names pyreadstat's function for each way in which such a file starts."""
    pyreadstat = library("pyreadstat", "pyreadstat", title)
    footers, tables = {}, {}
    for share in listing.store.files(listing):
        with in_file(share.file), opened_as(share, title, *readers) as file:
            start = file.read_at(max(map(len, readers)), 0)
            name = next(name for first, name in readers.items() if start.startswith(first))
            # A transport file does not count its rows, but it is made of lines of 80 bytes.
            if name == "read_xport" and file.size() % 80:
                raise InputError(DAMAGED)
            read = partial(_from_start, getattr(pyreadstat, name), file, listing.source.encoding)
            stored = read(metadataonly=True)[1].readstat_variable_types
            used = _used(list(stored), listing, wanted)
            values = read(usecols=used)[0]
            table = pa.table({name: pa.array(values[name], from_pandas=True) for name in used})
        kinds = {n: pa.string() if kind == "string" else pa.float64() for n, kind in stored.items()}
        kinds |= zip(table.column_names, table.schema.types, strict=True)
        groups = [min(_GROUP_ROWS, len(table) - at) for at in range(0, len(table), _GROUP_ROWS)]
        footers[share.file] = Footer(columnar.by_key(pa.schema(kinds)), groups)
        tables[share.file] = table
    return columnar.contents(listing, footers, partial(_batches, tables), Needs.NOTHING)


def _from_start(read: Callable, file: pa.NativeFile, encoding: str | None, **more: object) -> tuple:
    file.seek(0)
    return read(file, encoding=encoding, output_format="dict", **more)


def _used(names: list[str], listing: Listing, wanted: Wanted | None) -> list[str]:
    if not wanted:
        return names
    needed = wanted.needed(listing.all_columns(names))
    return [names[at] for at in needed if at < len(names)] or names[:1]


def _batches(tables: Mapping[str, pa.Table], share: Share, lower: Set[str]) -> Iterator[pa.Table]:
    for group in share.groups or ():
        yield tables[share.file].slice(group * _GROUP_ROWS, _GROUP_ROWS)
