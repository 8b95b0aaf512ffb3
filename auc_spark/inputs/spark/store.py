"""The store of files that only Spark can reach."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import pyarrow as pa
from pyspark.sql import SparkSession

from auc_spark.inputs import compression
from auc_spark.inputs.formats import SCANNED_BY_SPARK, text
from auc_spark.inputs.formats.columnar import Footer
from auc_spark.inputs.formats.contents import Needs
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted
from auc_spark.inputs.spark import fetch, footers
from auc_spark.inputs.spark.tasks import map_tables
from auc_spark.inputs.storage import HEAD_BYTES, HEAD_LINES, Share
from auc_spark.inputs.table import in_file


@dataclass(frozen=True)
class SparkStore:
    spark: SparkSession

    def head(self, listing: Listing, whole: bool) -> tuple[str, bytes]:
        """Spark reads the largest file first."""
        if text.is_fetched_whole(listing):
            return self._head_of_whole(listing, whole)
        lines = fetch.bytes_of(self.spark, listing, Needs.ANY_LINES)
        cut = lines.selectExpr(f"substring(bytes, 1, {HEAD_BYTES}) AS bytes", "file")
        if not (rows := cut.take(HEAD_LINES)):
            return listing.files[0], b""
        file = fetch.plain_path(rows[0].file)
        if whole:
            rows = fetch.bytes_of(self.spark, listing.of_files([file]), Needs.ANY_LINES).collect()
        return file, b"".join(
            row.bytes for row in takewhile(lambda r: r.file == rows[0].file, rows)
        )

    def footers(
        self, listing: Listing, footer_of: Callable[[Share], Footer], wanted: Wanted | None
    ) -> dict[str, Footer]:
        if listing.format in SCANNED_BY_SPARK and compression.hadoop_unpacks(listing.files):
            return footers.by_spark(self.spark, listing, wanted)

        def read(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
            for share in fetch.shares_in(tables, Needs.WHOLE_FILE):
                with in_file(share.file):
                    yield pa.table({"found": [pickle.dumps((share.file, footer_of(share)))]})

        contents = fetch.bytes_of(self.spark, listing, Needs.WHOLE_FILE)
        rows = map_tables(contents, read, pa.schema({"found": pa.binary()})).collect()
        return dict(sorted(pickle.loads(row.found) for row in rows))

    def files(self, listing: Listing) -> Iterator[Share]:
        for file in listing.files:
            contents = fetch.bytes_of(self.spark, listing.of_files([file]), Needs.WHOLE_FILE)
            yield from (Share(file, content=bytes(row.bytes)) for row in contents.collect())

    def _head_of_whole(self, listing: Listing, whole: bool) -> tuple[str, bytes]:
        frame = fetch.bytes_of(self.spark, listing, Needs.WHOLE_FILE)
        if not whole and not any(map(compression.codec_of, listing.files)):
            frame = frame.selectExpr(f"substring(bytes, 1, {HEAD_BYTES}) AS bytes", "file")
        for row in frame.take(1):
            return Share(fetch.plain_path(row.file), content=bytes(row.bytes)).head(whole)
        return listing.files[0], b""
