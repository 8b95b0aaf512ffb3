"""Tells a rerun from another job that was given the same folder or catalog."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from auc_spark.results.errors import OutputError
from auc_spark.results.storage import resolve
from auc_spark.run_info import RunInfo
from auc_spark.secrets import without_named_secrets

_SAME_AS = {"true": "1", "false": "0", "1.0": "1", "0.0": "0"}


@dataclass(frozen=True)
class Job:
    """What a result is about. Its segments, bins and the like may change from run to run."""

    # The label of each model.
    labels: Mapping[str, str]
    # None until the data has been read.
    positive: str | None = None
    # For each model, the conditions that pick its rows, without secrets.
    filters: Mapping[str, str] = field(default_factory=dict)
    # The input, table or query. Empty for a table that was passed in.
    origin: str = ""

    @classmethod
    def of(
        cls,
        options: Mapping[str, Any],
        models: Iterable[str],
        positive: Any = None,
        source: Mapping[str, Any] | None = None,
    ) -> Self:
        labels = {model: _label_of(options, model) for model in models}
        filters = {model: _filter_of(options, model) for model in labels}
        return cls(labels, _positive_of(options, positive), filters, _origin_of(source or {}))

    @classmethod
    def of_run(cls, info: RunInfo) -> Self:
        return cls.of(vars(info.options), info.models, info.positive, info.source)

    @classmethod
    def saved(cls, manifest: Mapping[str, Any]) -> Self:
        source = manifest.get("source")
        return cls.of(manifest["options"], manifest["models"], manifest["positive"], source)

    def __str__(self) -> str:
        return f"models {', '.join(self.labels)}; {self.summary}"

    @property
    def summary(self) -> str:
        """All but the models."""
        label = ", ".join(dict.fromkeys(self.labels.values()))
        label += f" = {self.positive}" if self.positive else ""
        facts = [f"label {label}", *dict.fromkeys(self.filters.values()), self.origin]
        return "; ".join(filter(None, facts))

    def on_any_date(self) -> Self:
        """Without what may hold the date: the origin, and the numbers in the filters."""
        filters = {model: re.sub(r"\d+", "N", sql) for model, sql in self.filters.items()}
        return replace(self, filters=filters, origin="")

    def has_labels_of(self, other: "Job") -> bool:
        """Whether they share a model, and each such model predicts the same in both."""
        positives = {self.positive, other.positive} - {None}
        shares_a_model = bool(self.labels.keys() & other.labels.keys())
        return shares_a_model and _agree(self.labels, other.labels) and len(positives) < 2

    def compares_with(self, other: "Job") -> bool:
        """Whether `other` is this job on another date."""
        return self.has_labels_of(other) and self.on_any_date()._has_rows_of(other.on_any_date())

    def covers(self, other: "Job") -> bool:
        """A rerun may add models, since it then holds all that was there."""
        has_all_models = other.labels.keys() <= self.labels.keys()
        return has_all_models and self.has_labels_of(other) and self._has_rows_of(other)

    def refuse_to_erase(self, other: "Job", place: str) -> None:
        if not self.covers(other):
            raise OutputError(
                f"{place} holds the result of another job ({other}), which this one ({self}) "
                "would erase. Give each job a place of its own, or set `replace` (--replace)."
            )

    def _has_rows_of(self, other: "Job") -> bool:
        origins = {_unspaced(self.origin), _unspaced(other.origin)} - {""}
        ours = {model: _unspaced(sql) for model, sql in self.filters.items()}
        theirs = {model: _unspaced(sql) for model, sql in other.filters.items()}
        return len(origins) < 2 and _agree(ours, theirs)


def _agree(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    return all(one[model] == other[model] for model in one.keys() & other.keys())


def _unspaced(sql: str) -> str:
    return "".join(sql.split())


def _label_of(options: Mapping[str, Any], model: str) -> str:
    label = options.get("label") or options.get("positive_count") or ""
    return (label.get(model, "") if isinstance(label, Mapping) else label).lower()


def _positive_of(options: Mapping[str, Any], positive: Any) -> str | None:
    if len(options.get("classes") or ()) > 2:
        return "each class in turn"
    if positive is None or not options.get("label"):
        return None
    word = str(positive).lower()
    return _SAME_AS.get(word, word)


def _filter_of(options: Mapping[str, Any], model: str) -> str:
    conditions = {
        "where": options.get("where"),
        "only": (options.get("only") or {}).get(model),
        "reference_where": options.get("reference_where"),
    }
    return _named(conditions)


def _origin_of(source: Mapping[str, Any]) -> str:
    paths = source.get("input") or ()
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    places = " and ".join(sorted(resolve(os.fspath(path), None) for path in paths))
    return _named({"input": places, "table": source.get("table"), "sql": source.get("sql")})


def _named(texts: Mapping[str, str | None]) -> str:
    """Hidden as in `run.json`, so that a job's own options equal its saved ones."""
    given = without_named_secrets({name: text for name, text in texts.items() if text})
    return "; ".join(f"{name} {text}" for name, text in given.items())
