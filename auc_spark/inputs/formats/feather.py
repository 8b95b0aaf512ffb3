"""Feather, which is Arrow's own file, and Arrow's stream. A share is some record batches."""

from collections.abc import Iterator, Set

import pyarrow as pa

from auc_spark.inputs import compression
from auc_spark.inputs.formats import columnar
from auc_spark.inputs.formats.columnar import Footer
from auc_spark.inputs.formats.contents import Contents, opened_as
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.storage import Share

_FILE, _STREAM = b"ARROW1", b"\xff\xff\xff\xff"


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    return columnar.contents(listing, listing.store.footers(listing, _footer, wanted), _batches)


def _footer(share: Share) -> Footer:
    with opened_as(share, "Feather 2", _FILE, _STREAM) as file:
        if compression.starts_with(file, _STREAM):
            # A stream has no index, so it is one share, and its rows are estimated.
            stream = pa.ipc.open_stream(file)
            first = next(filter(len, stream), None)
            rows = len(first) * file.size() // file.tell() if first else 0
            return Footer(columnar.by_key(stream.schema), [rows])
        opened = pa.ipc.open_file(file)
        count = opened.num_record_batches
        # The footer does not count rows, but writers give every batch the same size.
        rows = next(filter(None, (len(opened.get_batch(i)) for i in range(count))), 0)
        return Footer(columnar.by_key(opened.schema), [rows] * count)


def _batches(share: Share, lower: Set[str]) -> Iterator[pa.RecordBatch]:
    with opened_as(share, "Feather 2", _FILE, _STREAM) as file:
        if compression.starts_with(file, _STREAM):
            yield from pa.ipc.open_stream(file)
            return
        schema = pa.ipc.open_file(file).schema
        names = columnar.stored_names(schema, lower)
        options = pa.ipc.IpcReadOptions(
            use_threads=share.is_alone,
            included_fields=[at for at, name in enumerate(schema.names) if name in names],
        )
        opened = pa.ipc.open_file(file, options=options)
        yield from map(opened.get_batch, share.groups or range(opened.num_record_batches))
