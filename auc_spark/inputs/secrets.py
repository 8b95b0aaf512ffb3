"""Keeps passwords, tokens and keys out of messages and saved files."""

import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "***"

_SECRET_NAME = (
    r"(?:password|passwd|pwd|passphrase|secret|token|credentials?|signature|authorization"
    r"|(?:access|account|api|private|secret|shared|encryption)[._-]?key|jaas[._]config)"
)
_IS_SECRET = re.compile(rf"{_SECRET_NAME}|(?:^|[._-])(?:pass|key|sas|sig|auth)$", re.IGNORECASE)
_VALUE = r"""\{(?:[^}]|\}\})*\}|'[^']*'|"[^"]*"|[^\s;&'"]+"""
_IN_TEXT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # scheme://user:SECRET@host. A port is no password, though an @ follows in the query.
        r"(://[^\s/:@;?]*:)(?!\d+[/;?])\S+(?=@)",
        r"(jdbc:oracle:\w+:[^\s/@]+/)\S+(?=@)",
        rf"({_SECRET_NAME}(?:[_-]?key|\.[\w.-]{{1,80}})?['\"]?\s*=\s*)"
        rf"(?!(?:true|false)\b)(?:{_VALUE})",
        rf"([?&;](?:sig|key|sas|pass|auth)=)(?:{_VALUE})",
        # OPTIONS (password 'SECRET') in SQL, and JSON.
        rf"({_SECRET_NAME}['\"]?(?:\s*:\s*|\s+))(?:'[^'\s]*'|\"[^\"\s]*\")",
        r"(\bBearer\s+)[\w.~+/=-]{8,}",
    )
]
# Secrets seen in reader options: a driver may repeat one in an error without its name.
_known: set[str] = set()
_SHORTEST_KNOWN = 4


def remember_secrets(options: Mapping[str, str]) -> None:
    for name, value in options.items():
        found = [hit[0].removeprefix(hit[1]) for rule in _IN_TEXT for hit in rule.finditer(value)]
        found += [value] if _IS_SECRET.search(name) else []
        _known.update(
            secret.strip("'\"{}")
            for secret in found
            if len(secret.strip("'\"{}")) >= _SHORTEST_KNOWN
            and secret.lower() not in ("true", "false")
        )


def redact(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
    return _without_named_secrets(text)


def redacted_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """A copy that is safe to save, with nested mappings and lists treated alike."""
    return {
        name: HIDDEN if value is not None and _IS_SECRET.search(str(name)) else _redacted(value)
        for name, value in options.items()
    }


def _redacted(value: Any) -> Any:
    if isinstance(value, Mapping):
        return redacted_options(value)
    if isinstance(value, list | tuple):
        return type(value)(map(_redacted, value))
    return _without_named_secrets(value) if isinstance(value, str) else value


def _without_named_secrets(text: str) -> str:
    for rule in _IN_TEXT:
        text = rule.sub(rf"\g<1>{HIDDEN}", text)
    return text
