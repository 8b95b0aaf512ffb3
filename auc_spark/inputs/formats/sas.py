"""SAS data sets (`.sas7bdat`) and transport files (`.xpt`)."""

from auc_spark.inputs.formats import readstat
from auc_spark.inputs.formats.contents import Contents
from auc_spark.inputs.locate import Listing
from auc_spark.inputs.names import Wanted

_READERS = {bytes(12) + b"\xc2\xea\x81\x60": "read_sas7bdat", b"HEADER RECORD": "read_xport"}


def describe(listing: Listing, wanted: Wanted | None) -> Contents:
    return readstat.contents(listing, wanted, "SAS", _READERS)
