"""Reads the options that can be spelt in several ways into their one normal form."""

import datetime
import math
import numbers
import os
import re
from collections.abc import Mapping
from typing import Any

from auc_spark.options import limits
from auc_spark.options.declare import (
    Reader,
    named,
    number,
    one_of,
    rate,
    read_option,
    several,
    text,
    whole,
)

PERIODS = ("hour", "day", "week", "month", "quarter", "year")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}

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


def scores_by_model(read: Reader, noun: str) -> Reader:
    """Scores for all models, or a map with each model's own. Flags give `MODEL=SCORE` texts."""

    def read_all(value: Any) -> tuple[float, ...] | dict[str, tuple[float, ...]]:
        if isinstance(value, Mapping):
            return {str(model): read(each) for model, each in value.items()}
        items = several(lambda item: item)(value)
        if not any("=" in str(item) for item in items):
            return read(items)
        each_model: dict[str, list[str]] = {}
        for item in items:
            model, equals, score = str(item).rpartition("=")
            if not equals:
                raise ValueError(f"give every {noun} as MODEL=SCORE, or none")
            each_model.setdefault(model, []).append(score)
        return read_all(each_model)

    return read_all


def edges(value: Any) -> tuple[float, ...]:
    finite = number(math.isfinite, "a number as an edge")
    return tuple(sorted(several(finite, limits.MAX_BANDS - 1)(_split_at_commas(value))))


thresholds = scores_by_model(scores, "threshold")
score_edges = scores_by_model(edges, "edge")


def bands(value: Any) -> int | tuple[float, ...]:
    """A lone number is how many bands. A list, or a text with a comma, holds their edges."""
    if isinstance(value, numbers.Number) or (isinstance(value, str) and "," not in value):
        try:
            return whole(2, limits.MAX_BANDS)(value)
        except ValueError as error:
            raise ValueError(f"{error}. For one edge, write a list, or `{value},`") from None
    if not (found := edges(value)):
        raise ValueError("expected a number of bands, or at least one edge")
    return found


def periods(value: Any) -> tuple[str, ...]:
    """The shortest first."""
    given = several(one_of(*PERIODS))([str(item).lower() for item in _split_at_commas(value)])
    return tuple(period for period in PERIODS if period in given)


def delay(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        value = f"{value / datetime.timedelta(hours=1):.15g}h"
    found = re.fullmatch(
        r"(\d{1,5}(?:\.\d+)?) *(min(?:ute)?s?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)",
        str(value).strip().lower(),
    )
    if not found:
        raise ValueError(f"expected a time such as 30min, 36h, 7d or 2w, got {value!r}")
    return found[1] + ("min" if found[2].startswith("m") else found[2][0])


def seconds_in(spelt_delay: str) -> float:
    amount, unit = spelt_delay.removesuffix("in")[:-1], spelt_delay.removesuffix("in")[-1]
    return float(amount) * _SECONDS[unit]


def moment(value: Any) -> str:
    try:
        return datetime.datetime.fromisoformat(str(value).strip()).isoformat()
    except ValueError:
        raise ValueError(
            f"expected a time such as 2027-01-04 or 2027-01-04T06:00+01:00, got {value!r}"
        ) from None


def ratings(value: Any) -> tuple[str, ...]:
    given = [str(item).strip() for item in _split_at_commas(value)]
    if len(set(given)) < len(given):
        raise ValueError("a rating is given twice")
    if len(given) == 1:
        raise ValueError("expected at least two ratings, the least likely positive first")
    return several(text, limits.MAX_RATINGS)(given)


def segment_value(value: Any) -> str:
    """As a segment's name spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def labels(value: Any) -> str | tuple[str, ...] | dict[str, str]:
    """One column, a column for each model, or the several labels that all models predict."""
    if isinstance(value, list | tuple) and not any("=" in str(item) for item in value):
        found = several(column, limits.MAX_CLASSES)(value)
        if len(found) > 1:
            return found
    return one_or_each(column, "label")(value)


def label_inputs(value: Any) -> Any:
    """A path or a table in memory, or a map with each model's own."""
    if isinstance(value, Mapping):
        return {str(model): label_inputs(each) for model, each in value.items()}
    if isinstance(value, str | os.PathLike):
        return os.path.expanduser(location(value))
    if not isinstance(value, list | tuple):
        # An Arrow stream can be read only once, and `reference_where` joins it twice.
        return value.read_all() if hasattr(type(value), "read_all") else value
    # A partition folder has `=` in its name too, but only after a slash.
    if value and all(re.match(r"[^/=]+=", str(item)) for item in value):
        return label_inputs(by_model(text)(value))
    paths = several(lambda path: os.path.expanduser(location(path)))(value)
    return paths[0] if len(paths) == 1 else paths or None


def _split_at_commas(value: Any) -> list[Any]:
    items = [value] if isinstance(value, str | numbers.Number) else list(value)
    parts = [item.split(",") if isinstance(item, str) else [item] for item in items]
    return [part for some in parts for part in some if str(part).strip()]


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
    has_classes = given.get("classes") or isinstance(given.get("label"), list | tuple)
    if not (has_classes and texts and is_spelt):
        return given
    columns = by_model(lambda each: [name.strip() for name in each.split(",")])
    return {**given, "scores": read_option("scores", columns, texts)}


def with_ratings_as_scores(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """A rating among `thresholds` or `score_edges` becomes its score: its position, from 0.

    Results save these scores as floats, which therefore never stand for a rating.
    """
    scale = read_option("ratings", ratings, given.get("ratings") or ())
    positions = {rating.casefold(): float(at) for at, rating in enumerate(scale)}

    def as_scores(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {model: as_scores(each) for model, each in value.items()}
        return [score for item in several(lambda item: item)(value) for score in scores_in(item)]

    def scores_in(item: Any) -> list[Any]:
        if isinstance(item, float):
            return [item]
        model, equals, names = str(item).rpartition("=")
        found = [positions.get(name.strip().casefold()) for name in names.split(",")]
        if None in found:
            raise ValueError(f"expected one of `ratings`, got {names!r}")
        return [f"{model}={score}" if equals else score for score in found]

    named_scores = [name for name in ("thresholds", "score_edges") if scale and given.get(name)]
    return {**given, **{name: read_option(name, as_scores, given[name]) for name in named_scores}}
