"""Tells a job's own results from those of another that was given the same folder or catalog.

One rule serves the folder, the catalog and earlier dates: two runs are of one job if, for the
models that they share, they agree in all that picks the rows and the labels, but for the dates
that move with the run's own.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

from auc_spark.options.spellings import seconds_in
from auc_spark.results.errors import OutputError
from auc_spark.results.moving_dates import RunDates
from auc_spark.results.storage import resolve
from auc_spark.run_info import PASSED_IN, RunInfo, reader_options_of, sql_of
from auc_spark.secrets import HIDDEN

_SAME_AS = {"true": "1", "false": "0", "1.0": "1", "0.0": "0"}
# Of the pieces of SQL, those that say where the scores are.
_SOURCE_SQL = ("table", "sql", "dbtable", "query")


@dataclass(frozen=True)
class JobIdentity:
    """What a result is about. Its segments, bins and the like may change from run to run.

    It is plain data with no secret, so that the catalog can hold it as JSON.
    """

    date: str | None
    # For each model, its label column and how that is filled, by the options' names.
    labels: Mapping[str, Mapping[str, str]]
    # Empty until the data has been read.
    positive: str
    # The SQL that picks rows or makes labels, and the check digits of its hidden values.
    sql: Mapping[str, str]
    check_digits: Mapping[str, str]
    # The paths of the scores under `input`, and of a model's labels under `label_input MODEL`.
    paths: Mapping[str, Sequence[str]]

    @classmethod
    def of_run(cls, info: RunInfo, date: str | None = None) -> Self:
        info = info.without_secrets()
        options = info.options
        labels = {model: _label_of(info, model) for model in info.models}
        columns = (*options.labels, options.positive_count or "")
        sql = _in_use(sql_of(vars(options), info.source), columns)
        paths = {"input": _input_of(info.source)}
        paths |= {f"label_input {model}": _own(options.label_input, model) for model in labels}
        return cls(
            date,
            labels,
            _positive_of(info),
            sql,
            {name: digits for name, digits in info.check_digits.items() if name in sql},
            {name: paths_in(given) for name, given in paths.items() if paths_in(given)},
        )

    def difference(self, other: "JobIdentity") -> str | None:
        """What shows that `other` is another job's result, in words. None if it is this job's."""
        if not self.shares_a_model(other):
            return _told("the models", ", ".join(other.labels), ", ".join(self.labels))
        return next(self._differences(other), None)

    def shares_a_model(self, other: "JobIdentity") -> bool:
        return bool(self.labels.keys() & other.labels.keys())

    def refuse_to_erase(self, other: "JobIdentity", place: str) -> None:
        """A rerun may add models, since it then holds all that was there."""
        difference = self.difference(other)
        if lost := [model for model in other.labels if model not in self.labels]:
            difference = difference or f"it also has {', '.join(lost)}"
        if difference:
            raise OutputError(
                f"{place} holds the result of another job, which this one would erase: "
                f"{difference}. Give each job a place of its own, or set `replace` (--replace)."
            )

    def _differences(self, other: "JobIdentity") -> Iterator[str]:
        dates = RunDates(self.date, other.date)
        shared = [model for model in self.labels if model in other.labels]
        if self.positive and other.positive and self.positive != other.positive:
            yield _told("the positive class", other.positive, self.positive)
        for model in shared:
            for name in self.labels[model].keys() | other.labels[model].keys():
                ours, theirs = (job.labels[model].get(name, "") for job in (self, other))
                if not dates.explain(ours, theirs):
                    yield _told(f"`{name}`", theirs, ours)

        # A table that was passed in from Python may have come from anywhere.
        ignored = [] if self._has_source and other._has_source else ["input", *_SOURCE_SQL]
        for model in self.labels.keys() ^ other.labels.keys():
            ignored += [f"only {model}", f"label_input {model}"]
        for name in self._sql_to_compare(other, ignored):
            ours, theirs = self.sql.get(name, ""), other.sql.get(name, "")
            digits = {job.check_digits.get(name) for job in (self, other)} - {None}
            if not _is_same_sql(ours, theirs, dates):
                yield _told(f"`{name}`", theirs, ours)
            elif HIDDEN in ours and len(digits) > 1:
                yield f"its `{name}` is also {theirs}, but with another value in place of {HIDDEN}"
        for name in sorted({*self.paths, *other.paths}.difference(ignored)):
            here, there = self.paths.get(name, ()), other.paths.get(name, ())
            if not _are_same_paths(here, there, dates):
                yield _told(f"`{name}`", " and ".join(there), " and ".join(here))

    @property
    def _has_source(self) -> bool:
        return "input" in self.paths or any(name in self.sql for name in _SOURCE_SQL)

    def _sql_to_compare(self, other: "JobIdentity", ignored: list[str]) -> list[str]:
        # A derived column that only one of them uses belongs to a model that the other lacks.
        one_sided = self.sql.keys() ^ other.sql.keys()
        if self.labels.keys() != other.labels.keys():
            ignored = ignored + [name for name in one_sided if name.startswith("derive ")]
        return sorted({*self.sql, *other.sql}.difference(ignored))


def paths_in(given: Any) -> list[str]:
    """The paths that `input` or `label_input` names: one, several, or some for each model."""
    if isinstance(given, Mapping):
        return [path for each in given.values() for path in paths_in(each)]
    if isinstance(given, str | os.PathLike):
        return [] if given == PASSED_IN else [os.fspath(given)]
    return [os.fspath(path) for path in given] if isinstance(given, list | tuple) else []


def _told(what: str, theirs: str, ours: str) -> str:
    return f"it has {theirs or 'nothing'} as {what}, where this run has {ours or 'nothing'}"


def _own(given: Any, model: str) -> Any:
    return given.get(model) if isinstance(given, Mapping) else given


def _input_of(source: Mapping[str, Any]) -> list[str]:
    """Each path or database, with the part of it that is read."""
    of_reader = reader_options_of(source)
    part = source.get("sheet", of_reader.get("pathglobfilter"))
    paths = paths_in(source.get("input") or of_reader.get("url") or of_reader.get("path"))
    return [path if part is None else f"{path}/{part}" for path in paths]


def _label_of(info: RunInfo, model: str) -> dict[str, str]:
    options = info.options
    delay = options.label_delay
    columns = options.labels if options.is_multilabel else [options.label_of(model)]
    facts = {
        "label": ", ".join(sorted(column for column in columns if column)),
        "positive_count": options.positive_count,
        "label_input": _own(options.label_input, model) and "a second table",
        "label_table": _own(options.label_table, model),
        "label_if_absent": options.label_if_absent and _label_value(options.label_if_absent),
        "label_delay": delay and f"{seconds_in(delay) / 86_400:g}d after {options.time}",
    }
    return {name: str(fact).lower() for name, fact in facts.items() if fact}


def _positive_of(info: RunInfo) -> str:
    if info.options.is_multiclass:
        return "each class in turn"
    return _label_value(info.positive) if info.options.label else ""


def _label_value(value: Any) -> str:
    word = str(value).lower()
    return _SAME_AS.get(word, word)


def _in_use(sql: Mapping[str, str], label_columns: Sequence[str]) -> dict[str, str]:
    """Of the derived columns, only those behind a filter or a label tell jobs apart."""
    used = {name: text for name, text in sql.items() if not name.startswith("derive ")}
    filters = [text for name, text in used.items() if name not in _SOURCE_SQL]
    pending = [*filters, *(f"`{column}`" for column in label_columns if column)]
    while pending and len(used) < len(sql):
        for word in _words(pending.pop()):
            name = f"derive {word.text}"
            if word.is_name and name in sql and name not in used:
                used[name] = sql[name]
                pending.append(sql[name])
    return used


class _Word(NamedTuple):
    # A name or a keyword, in lower case; otherwise a value, as it was written.
    is_name: bool
    text: str


@lru_cache
def _words(sql: str) -> tuple[_Word, ...]:
    """Tokens and not a tree, since SQL with a hidden value no longer parses."""
    from sqlglot import TokenType, errors, tokenize

    try:
        tokens = tokenize(sql, "spark")
    except errors.TokenError:
        return (_Word(False, sql),)
    values = (TokenType.STRING, TokenType.RAW_STRING, TokenType.NUMBER)
    return tuple(
        _Word(False, token.text) if token.token_type in values else _Word(True, token.text.lower())
        for token in tokens
    )


def _is_same_sql(ours: str, theirs: str, dates: RunDates) -> bool:
    """Spacing, comments, backticks and the letter case of names do not count."""
    if ours == theirs:
        return True
    one, other = _words(ours), _words(theirs)
    column = ""
    for a, b in zip(one, other, strict=False):
        # The 9 of `day = 9` is a part of a date only beside that column's name.
        if a.is_name != b.is_name or not dates.explain(f"{column}={a.text}", f"{column}={b.text}"):
            return False
        column = a.text if a.is_name and a.text.isidentifier() else column
    return len(one) == len(other)


def _are_same_paths(ours: Sequence[str], theirs: Sequence[str], dates: RunDates) -> bool:
    if not (ours and theirs):
        return True
    one, other = ("\n".join(sorted(resolve(p, None) for p in paths)) for paths in (ours, theirs))
    # Between two dates, names such as monday.csv and tuesday.csv say nothing of the job.
    is_telling = dates.are_one or dates.show_in(one, other)
    return not is_telling or dates.explain(one, other)
