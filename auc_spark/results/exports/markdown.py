"""A result as a short Markdown summary, for a pull request or a chat."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from auc_spark.results.exports.excerpts import summary
from auc_spark.results.exports.readable import Excerpt
from auc_spark.results.exports.wording import failure_text, gates_outcome, what_was_read

if TYPE_CHECKING:
    from auc_spark.results.result import Result

MOST_CHARACTERS = 4000

# An underscore within a word is no emphasis, and names read better without the backslash.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# A mention, a reference to an issue, or an address. A backslash does not stop these.
_LINKED = re.compile(r"@|#|:(?=//)|www(?=\.)", re.IGNORECASE)


def to_markdown(result: Result) -> str:
    excerpts = summary(result)
    # Each list, and each text in it, is cut ever shorter until the whole fits.
    sizes = [(24, 600), (12, 600), (6, 400), (4, 300), (3, 150), (2, 80), (1, 40), (0, 40)]
    drafts = ("\n".join(_Draft(*size).lines(result, excerpts)) + "\n" for size in sizes)
    return next(draft for draft in drafts if len(draft) <= MOST_CHARACTERS)


@dataclass(frozen=True)
class _Draft:
    most_items: int
    most_characters: int

    def lines(self, result: Result, excerpts: Sequence[Excerpt]) -> Iterator[str]:
        title = result.info.options.title or "AUC report"
        yield f"### {self._text(title)}{f' ({result.date})' if result.date else ''}"
        yield f"\n**{gates_outcome(result.verdicts)}** {self._text(what_was_read(result.info))}"
        yield from self._verdicts(result)
        for excerpt in excerpts:
            yield from self._table(excerpt)
        findings = result.findings
        shown = findings[: min(self.most_items, 6)]
        yield from [""] if findings else []
        for finding in shown:
            yield f"- **{finding.severity.capitalize()}:** {self._text(finding.text)}"
        yield from _more("- ", len(findings) - len(shown), "findings")

    def _verdicts(self, result: Result) -> Iterator[str]:
        verdicts = sorted(result.verdicts, key=lambda verdict: verdict["passed"])
        yield from [""] if verdicts else []
        for verdict in verdicts[: self.most_items]:
            mark = "Passed" if verdict["passed"] else "**Failed**"
            yield f"- {mark}: {self._text(verdict['name'])}: {self._text(verdict['summary'])}"
            for failure in verdict["failures"][: min(self.most_items, 3)]:
                yield f"  - {self._text(failure_text(failure))}"
        yield from _more("- ", len(verdicts) - self.most_items, "gates")

    def _table(self, excerpt: Excerpt) -> Iterator[str]:
        rows = excerpt.rows[: self.most_items]
        if rows:
            yield f"\n{self._row(excerpt.header)}"
            yield "|" + "".join("---|" if words else "--:|" for words in excerpt.is_words)
            yield from map(self._row, rows)
        left_out = len(excerpt.rows) - len(rows)
        yield from _more("\n", left_out, f"rows of `{excerpt.table}`")
        if excerpt.note and not left_out:
            yield f"\n{excerpt.note}"

    def _row(self, cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(self._text, cells))} |"

    def _text(self, text: str) -> str:
        """On one line, and with nothing in it that Markdown or a chat would act on."""
        text = "".join(character if character.isprintable() else " " for character in text)
        if len(text) > self.most_characters:
            text = text[: self.most_characters - 1] + "\N{HORIZONTAL ELLIPSIS}"
        text = _LINKED.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
        return html.escape(_MARKUP.sub(r"\\\g<0>", text), quote=False)


def _more(start: str, count: int, what: str) -> list[str]:
    return [f"{start}More {what} in the report: {count:,}."] if count > 0 else []
