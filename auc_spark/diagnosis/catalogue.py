"""Every check and remark. A new file in checks/ or remarks/ is found without being listed."""

import importlib
import pkgutil
from dataclasses import dataclass
from typing import TypeVar

from auc_spark.diagnosis.check import Check, Fault, Remark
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
    """Of the faults that share a flag, the one with the plainest headline speaks for it."""
    faults: dict[str, list[Fault]] = {}
    for fault in (fault for check in checks for fault in check.faults if fault.flag):
        faults.setdefault(fault.flag, []).append(fault)
    flags = []
    for name, sharing in faults.items():
        plainest = min(sharing, key=lambda fault: len(fault.headline))
        words = {"models": "the model", "metric": "AUC or GAUC", "baseline": "its baseline"}
        meaning = plainest.headline.format(**words, where="").strip(" ,")
        flags.append(Flag(name, plainest.severity, f"{meaning}."))
    return tuple(sorted(flags, key=lambda flag: SEVERITIES.index(flag.severity)))


CHECKS = _found_in("checks", Check)
REMARKS = _found_in("remarks", Remark)
FLAGS = _flags(CHECKS)
