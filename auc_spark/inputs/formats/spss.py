"""SPSS's `.sav` and `.zsav`. A labelled value is read as its code."""

from auc_spark.inputs.formats import readstat
from auc_spark.inputs.formats.contents import Contents
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted

_READERS = {b"$FL2": "read_sav", b"$FL3": "read_sav"}


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    return readstat.contents(listing, wanted, "SPSS", _READERS)
