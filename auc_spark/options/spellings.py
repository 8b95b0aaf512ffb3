"""Reads the options that can be spelt in several ways into their one normal form."""

import math
import numbers
import os
import re
from collections.abc import Mapping
from typing import Any

from auc_spark import limits
from auc_spark.declare import Reader, named, number, rate, read_option, several, text

rates = several(rate, limits.MAX_TARGETS)
cost = number(lambda x: 0 <= x < math.inf, "a cost of 0 or more")
scores = several(number(lambda x: not math.isnan(x), "a score"), limits.MAX_TARGETS)


def column(value: Any) -> str:
    """pandas can name a column with a number."""
    is_number = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    return str(value) if is_number else text(value)


def location(value: Any) -> str:
    return text(os.fspath(value))


def segmentations(value: Any) -> tuple[tuple[str, ...], ...]:
    crosses = several(several(column), limits.MAX_SEGMENTATIONS)(value)
    if not all(crosses):
        raise ValueError("a cross needs at least one column")
    return crosses


def thresholds(value: Any) -> tuple[float, ...] | dict[str, tuple[float, ...]]:
    if isinstance(value, Mapping):
        return {str(model): scores(each) for model, each in value.items()}
    items = several(lambda item: item)(value)
    if not any("=" in str(item) for item in items):
        return scores(items)
    each_model: dict[str, list[str]] = {}
    for item in items:
        model, equals, score = str(item).rpartition("=")
        if not equals:
            raise ValueError("give every threshold as MODEL=SCORE, or none")
        each_model.setdefault(model, []).append(score)
    return thresholds(each_model)


def classes(value: Any) -> tuple[str, ...]:
    found = several(str)(value)
    if len(found) == 1:
        found = several(str.strip)(found[0].split(","))
    if len(found) == 1 or len(found) > limits.MAX_CLASSES:
        raise ValueError(
            f"expected 2 to {limits.MAX_CLASSES} values of the label, got {len(found)}"
        )
    return found


def grades(value: Any) -> tuple[float, ...]:
    if isinstance(value, str):
        value = [] if value.strip().lower() == "none" else value.split(",")
    least = tuple(map(rate, value))
    if least and not (len(least) == 3 and least[0] < least[1] < least[2]):
        raise ValueError("expected three ascending AUCs, such as 0.6,0.7,0.9, or none")
    return least


def one_or_each(read: Reader, flag: str) -> Reader:
    """One value for all models, or a map with each model's own. Flags give a list of either."""

    def read_all(value: Any) -> str | dict[str, str]:
        if isinstance(value, list | tuple):
            if len(set(value)) == 1 and "=" not in str(value[0]):
                return read(value[0])
            if not all("=" in str(item) for item in value):
                given = " and ".join(map(repr, value))
                raise ValueError(
                    f"--{flag} is given twice, as {given}. Give one, or MODEL=VALUE for each model"
                )
        elif not isinstance(value, Mapping):
            return read(value)
        return by_model(read)(value)

    return read_all


def by_model(read: Reader) -> Reader:
    return named(read, ignore_case=False)


def score_columns(value: Any) -> tuple[str, ...] | dict[str, tuple[str, ...]]:
    """Columns, or for each model a column for each class."""
    if not isinstance(value, Mapping):
        return several(column, limits.MAX_MODELS)(value)
    return by_model(several(column))({column(model): each for model, each in value.items()})


def with_class_columns(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """With `classes`, the flag `--score lda=VF,F,M,L` names a model and its columns."""
    texts = given.get("scores")
    is_spelt = isinstance(texts, list) and all(re.fullmatch(".+=.+,.+", str(s)) for s in texts)
    if not (given.get("classes") and texts and is_spelt):
        return given
    columns = by_model(lambda each: [name.strip() for name in each.split(",")])
    return {**given, "scores": read_option("scores", columns, texts)}
