"""Stata's `.dta`. A labelled value is read as its code."""

from auc_spark.inputs.formats import readstat
from auc_spark.inputs.formats.contents import Contents
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted

# Before Stata 13, a file starts with the number of its format.
_READERS = dict.fromkeys((b"<stata_dta>", *(bytes([n]) for n in range(104, 116))), "read_dta")


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    return readstat.contents(listing, wanted, "Stata", _READERS)
