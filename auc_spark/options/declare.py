"""Declares an option once, for Python, the job file and the command line alike."""

import dataclasses
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from auc_spark.errors import OptionError, did_you_mean
from auc_spark.secrets import remember_secrets

Reader = Callable[[Any], Any]


def option(default: Any, read: Reader, help: str, *, flag: str = "", value: str = "") -> Any:
    """A field of an `OptionGroup`.

    `read` takes the value as Python, TOML or a flag gives it, and returns its one normal form or
    raises ValueError. `flag` is the singular name of an option that repeats on the command line,
    where `read` gets the list of its texts. `value` names the flag's argument in `--help`.
    """
    metadata = {"read": read, "help": help, "flag": flag, "value": value}
    return dataclasses.field(default_factory=lambda: default, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class OptionGroup:
    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Checked options from what a user gave. None stands for the default."""
        group = cls(**cls.read(given))
        group.check()
        return group

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The normal form of each value, whether or not they fit together."""
        remember_secrets(given, by_name=False)
        refuse_unknown(given, cls.names())
        return {
            field.name: read_option(field.name, field.metadata["read"], given[field.name])
            for field in dataclasses.fields(cls)
            if given.get(field.name) is not None
        }

    @classmethod
    def among(cls, given: Mapping[str, Any]) -> Self:
        """As `of`, where `given` holds the options of other groups too."""
        return cls.of({name: given.get(name) for name in cls.names()})

    def check(self) -> None:
        """Raises OptionError where options do not fit together."""


def read_option(name: str, read: Reader, value: Any) -> Any:
    try:
        return read(value)
    except (ValueError, TypeError) as error:
        raise OptionError(f"Option `{name}`: {error}.") from None


def refuse_unknown(given: Iterable[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise OptionError(f"Unknown option {name!r}.{did_you_mean(name, known)}")


def text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected a name or other text, got {value!r}")
    return value


def one_of(*choices: str) -> Reader:
    def read(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"expected one of {', '.join(choices)}, got {value!r}")
        return value

    return read


def switch(value: Any) -> bool:
    word = str(value).lower()
    if word not in ("true", "false"):
        raise ValueError(f"expected true or false, got {value!r}")
    return word == "true"


def number(accepts: Callable[[float], bool], expected: str) -> Reader:
    def read(value: Any) -> float:
        try:
            if not isinstance(value, bool) and accepts(float(value)):
                return float(value)
        except (TypeError, ValueError):
            pass
        raise ValueError(f"expected {expected}, got {value!r}")

    return read


rate = number(lambda x: 0 <= x <= 1, "a rate from 0 to 1")
share = number(lambda x: 0 < x <= 1, "a share above 0 and at most 1")


def whole(least: int, most: int) -> Reader:
    expected = f"a whole number from {least:,} to {most:,}"
    read = number(lambda x: least <= x <= most and x.is_integer(), expected)
    return lambda value: int(read(value))


def several(read: Reader, most: int | None = None) -> Reader:
    """One value or a list of them, as a tuple without repeats."""

    def read_all(value: Any) -> tuple[Any, ...]:
        values = [value] if isinstance(value, str | numbers.Number) else list(value)
        if most is not None and len(values) > most:
            raise ValueError(f"{len(values):,} were given, and the limit is {most:,}")
        return tuple(dict.fromkeys(read(item) for item in values))

    return read_all


def named(read: Reader, *, ignore_case: bool = True) -> Reader:
    """A mapping, or `name=value` texts as flags give them. A name has one value.

    Spark ignores the letter case of columns and options, so by default `a` and `A` are one name.
    """

    def read_all(value: Any) -> dict[str, Any]:
        pairs = list(value.items()) if isinstance(value, Mapping) else name_value_pairs(value)
        first: dict[str, tuple[str, Any]] = {}
        for name, given in pairs:
            item = read(given)
            key = text(name).lower() if ignore_case else text(name)
            if first.setdefault(key, (name, item))[1] != item:
                raise ValueError(f"{name!r} is given twice, with different values. Give it once")
        return dict(first.values())

    return read_all


def name_value_pairs(texts: Any) -> list[tuple[str, Any]]:
    parts = [item.partition("=") for item in several(text)(texts)]
    if not all(equals for _, equals, _ in parts):
        raise ValueError("expected NAME=VALUE")
    return [(name.strip(), value) for name, _, value in parts]
