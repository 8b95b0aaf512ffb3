"""Keeps passwords, tokens and keys out of all text that leaves the product.

Only the exits call this: `AucSparkError`, the logger, the terminal, and a result's `info`, which
is all that `run.json` and the report know of the options.
"""

import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

HIDDEN = "***"

_SECRET_NAME = (
    r"(?:password|passwd|pwd|passphrase|secret|token|credentials?|signature|authorization"
    r"|(?:access|account|api|private|secret|shared|encryption)[._-]?key|jaas[._]config)"
)
_IS_SECRET = re.compile(rf"{_SECRET_NAME}|(?:^|[._-])(?:pass|key|sas|sig|auth)$", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*\"|'[^']*'"""
_VALUE = rf"""\{{(?:[^}}]|\}}\}})*\}}|{_QUOTED}|[^\s;&'"]+"""
_COMPARED = r"\s*(?:<=>|==?|!=|<>|\b(?:not\s+)?[ir]?like\b)\s*"


def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    """Each matches the text that leads up to a secret, as its first group, and the secret."""
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


_IN_URLS = _compiled(
    # scheme://user:SECRET@host. A port is no password, though an @ follows in the query.
    r"(://[^\s/:@;?]*:)(?!\d+[/;?])\S+(?=@)",
    r"(jdbc:oracle:\w+:[^\s/@]+/)\S+(?=@)",
)
# A value that is compared with a name such as `token`, on either side of it.
_IN_CONDITIONS = _compiled(
    rf"({_SECRET_NAME}[`)]*{_COMPARED}(?:\w+\()*)(?:{_QUOTED})",
    rf"({_SECRET_NAME}[`)]*\s+(?:not\s+)?in\s*\()(?:(?:{_QUOTED}|\d+)[\s,]*)+",
    rf"()'[^'\s]*'(?={_COMPARED}[\w.`(]{{0,80}}{_SECRET_NAME}\b)",
    rf"({_SECRET_NAME}(?:[_-]?key|\.[\w.-]{{1,80}})?['\"`]?\s*==?\s*)"
    rf"(?!(?:true|false)\b|=|\w+\(+\*\*\*|\*\*\*)(?:{_VALUE})",
)
_AS_ARGUMENTS = _compiled(
    rf"(aes_(?:en|de)crypt\s*\([^'*]{{1,200}}?,\s*(?:\w+\()*)(?:{_QUOTED})",
    rf"([?&;](?:sig|key|sas|pass|auth)=)(?:{_VALUE})",
    # OPTIONS (password 'SECRET') in SQL, and JSON.
    rf"({_SECRET_NAME}['\"]?(?:\s*:\s*|\s+))(?:'[^'\s]*'|\"[^\"\s]*\")",
    r"(\bBearer\s+)[\w.~+/=-]{8,}",
)
_IN_TEXT = [*_IN_URLS, *_IN_CONDITIONS, *_AS_ARGUMENTS]
# Secrets seen in options: Spark or a driver may repeat one in an error without its name.
_known: set[str] = set()
_SHORTEST_KNOWN = 4


def is_secret_name(name: str) -> bool:
    return bool(_IS_SECRET.search(name))


def remember_secrets(options: Mapping[str, Any], *, by_name: bool = True) -> None:
    """With `by_name`, also the whole value of an option such as `password`."""
    for name, value in options.items():
        for text in _texts(value):
            found = _secrets_in(text, _IN_TEXT)
            found += [text] if by_name and is_secret_name(name) else []
            _known.update(
                secret
                for secret in (item.strip("'\"{}") for item in found)
                if len(secret) >= _SHORTEST_KNOWN and secret.lower() not in ("true", "false")
            )


def _secrets_in(text: str, rules: list[re.Pattern[str]]) -> list[str]:
    return [hit[0].removeprefix(hit[1]) for rule in rules for hit in rule.finditer(text)]


def check_digits(name: str, sql: str) -> str | None:
    """Four hex digits that tell `token = 'USDT'` from `token = 'USDC'` once both are hidden.

    A whole hash would let a search find the secret. One in 65,536 of all possible values has
    these same digits, so a search cannot. None if no value of a condition is hidden.
    """
    is_constant = _is_constant_secret(name.split()[-1], sql)
    values = [sql.strip()] if is_constant else _secrets_in(sql, _IN_CONDITIONS)
    return _slow_hash(name, tuple(dict.fromkeys(values))) if values else None


@lru_cache
def _slow_hash(salt: str, values: tuple[str, ...]) -> str:
    return hashlib.pbkdf2_hmac("sha256", repr(values).encode(), salt.encode(), 200_000, 2).hex()


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def redact(text: str) -> str:
    return without_named_secrets(without_known_secrets(text))


def without_known_secrets(text: str) -> str:
    """For text about the data, where a segment `token=BTC` is no secret."""
    for secret in sorted(_known, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
    return text


def without_named_secrets(value: Any) -> Any:
    """A text, or each text in nested mappings and lists."""
    if isinstance(value, Mapping):
        return {
            name: HIDDEN if _is_constant_secret(name, item) else without_named_secrets(item)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return type(value)(map(without_named_secrets, value))
    if isinstance(value, str):
        for rule in _IN_TEXT:
            value = rule.sub(rf"\g<1>{HIDDEN}", value)
    return value


def _is_constant_secret(name: Any, sql: Any) -> bool:
    """As in `derive={"api_key": "'abc'"}`."""
    return is_secret_name(str(name)) and bool(re.fullmatch(_QUOTED, str(sql).strip()))


def redacted_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """A copy that is safe to save: an option such as `password` is hidden whole, at any depth."""

    def redacted(name: str, value: Any) -> Any:
        if value is not None and is_secret_name(name):
            return HIDDEN
        return (redacted_options if isinstance(value, Mapping) else without_named_secrets)(value)

    return {name: redacted(str(name), value) for name, value in options.items()}
