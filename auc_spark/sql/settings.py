"""The two settings of a Spark session on which the meaning of SQL hangs."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from typing import Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError


@dataclass(frozen=True)
class Settings:
    # With ANSI on, a division by zero, an overflow or a bad cast is an error. Off, most are null.
    ansi: bool
    # None if its name is not known, and then only Spark can place a time in it.
    zone: str | None

    @classmethod
    def of_this_machine(cls) -> Self:
        """What a Spark that started here would have, so that the runtime changes no result."""
        ansi = True
        with suppress(metadata.PackageNotFoundError):
            ansi = not metadata.version("pyspark").startswith("3.")
        return cls(ansi, _system_zone())


def _system_zone() -> str | None:
    if not time.timezone and not time.daylight:
        return "UTC"
    _, _, name = os.path.realpath("/etc/localtime").partition("zoneinfo/")
    with suppress(ValueError, ZoneInfoNotFoundError):
        return ZoneInfo(os.environ.get("TZ", "").removeprefix(":") or name).key
    return None
