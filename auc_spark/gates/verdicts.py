"""What a gate says of a result."""

from collections.abc import Iterable, Mapping
from typing import Any

# docs/gates.md lists its keys.
Verdict = dict[str, Any]
# How many of its unjudged segments a verdict names, and of its failures `run.json`.
MOST_LISTED = 50


def by_segment(failures: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
    """A verdict's `failing`: each failing segment, worst first, with its failing models."""
    failing: dict[str, list[str]] = {}
    for segment, model in dict.fromkeys((row["segment"], row["model"]) for row in failures):
        if segment:
            failing.setdefault(segment, []).append(model)
    return failing
