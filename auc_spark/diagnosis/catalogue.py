"""Every check and remark. A new file in checks/ or remarks/ is found without being listed."""

import importlib
import pkgutil
from dataclasses import dataclass
from typing import TypeVar

from auc_spark.diagnosis.check import Check, Remark
from auc_spark.diagnosis.finding import SEVERITIES, Severity

T = TypeVar("T", Check, Remark)


@dataclass(frozen=True)
class Flag:
    """The tag of a segment in which a fault lies."""

    name: str
    severity: Severity
    meaning: str


def _found_in(folder: str, base: type[T]) -> tuple[T, ...]:
    package = importlib.import_module(f"{__package__}.{folder}")
    names = [f"{package.__name__}.{file.name}" for file in pkgutil.iter_modules(package.__path__)]
    kinds = [
        kind
        for name in names
        for kind in vars(importlib.import_module(name)).values()
        if isinstance(kind, type) and issubclass(kind, base) and kind.__module__ == name
    ]
    return tuple(kind() for kind in sorted(kinds, key=lambda kind: kind.order))


def _flags(checks: tuple[Check, ...]) -> tuple[Flag, ...]:
    flags: dict[str, Flag] = {}
    for check in checks:
        for fault in (fault for fault in check.faults if fault.flag):
            flags.setdefault(fault.flag, Flag(fault.flag, fault.severity, check.question))
    return tuple(sorted(flags.values(), key=lambda flag: SEVERITIES.index(flag.severity)))


CHECKS = _found_in("checks", Check)
REMARKS = _found_in("remarks", Remark)
FLAGS = _flags(CHECKS)
