"""ORC. A share is some stripes."""

from collections.abc import Iterator, Set

import pyarrow as pa
from pyarrow.orc import ORCFile

from auc_spark.inputs.formats import columnar, julian
from auc_spark.inputs.formats.columnar import Footer
from auc_spark.inputs.formats.contents import Contents, opened_as
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.storage import Share


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    return columnar.contents(listing, listing.store.footers(listing, _footer, wanted), _batches)


def _footer(share: Share) -> Footer:
    with opened_as(share, "ORC", b"ORC") as file:
        opened = ORCFile(file)
        stripes = [-(-opened.nrows // opened.nstripes) for _ in range(opened.nstripes)]
        return Footer(columnar.by_key(opened.schema), stripes)


def _batches(share: Share, lower: Set[str]) -> Iterator[pa.RecordBatch]:
    with opened_as(share, "ORC", b"ORC") as file:
        opened = ORCFile(file)
        names = columnar.stored_names(opened.schema, lower)
        is_julian = b"org.apache.spark.version" in (opened.metadata or {})
        for number in share.groups or range(opened.nstripes):
            stripe = opened.read_stripe(number, names)
            yield julian.rebased(stripe) if is_julian else stripe
