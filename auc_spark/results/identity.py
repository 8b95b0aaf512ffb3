"""Tells a rerun from another job that was given the same folder or catalog."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from auc_spark.options import Options
from auc_spark.results.errors import OutputError

_SAME_AS = {"true": "1", "false": "0", "1.0": "1", "0.0": "0"}


@dataclass(frozen=True)
class Job:
    """What a result is about. Its segments, bins and the like may change from run to run."""

    # The label of each model.
    labels: Mapping[str, str]
    # None until the data has been read.
    positive: str | None = None

    @classmethod
    def of(
        cls, options: Options | Mapping[str, Any], models: Iterable[str], positive: Any = None
    ) -> Self:
        given = options if isinstance(options, Mapping) else vars(options)
        label = given.get("label") or given.get("positive_count") or ""
        labels = {m: label.get(m, "") if isinstance(label, Mapping) else label for m in models}
        word = None if positive is None or not given.get("label") else str(positive).lower()
        if len(given.get("classes") or ()) > 2:
            word = "each class in turn"
        return cls({m: name.lower() for m, name in labels.items()}, _SAME_AS.get(word or "", word))

    @classmethod
    def saved(cls, manifest: Mapping[str, Any]) -> Self:
        return cls.of(manifest["options"], manifest["models"], manifest["positive"])

    def __str__(self) -> str:
        label = ", ".join(dict.fromkeys(self.labels.values()))
        label += f" = {self.positive}" if self.positive else ""
        return f"label {label}; models {', '.join(self.labels)}"

    def compares_with(self, other: "Job") -> bool:
        shared = self.labels.keys() & other.labels.keys()
        positives = {self.positive, other.positive} - {None}
        same_labels = all(self.labels[model] == other.labels[model] for model in shared)
        return bool(shared) and same_labels and len(positives) < 2

    def refuse_to_erase(self, other: "Job", place: str) -> None:
        """A rerun may add models, since it then holds all that was there."""
        if not (self.compares_with(other) and other.labels.keys() <= self.labels.keys()):
            raise OutputError(
                f"{place} holds the result of another job ({other}), which this one ({self}) "
                "would erase. Give each job a place of its own, or set `replace` (--replace)."
            )
