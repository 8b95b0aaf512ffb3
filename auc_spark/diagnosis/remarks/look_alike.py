"""Values are compared exactly, so one that was typed in two ways makes two segments."""

import unicodedata
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.telling import across_segments

_UNSEEN = str.maketrans("\u2018\u2019\u2013\u2014", "''--", '"\u200b\ufeff\u201c\u201d')


class LookAlike(Remark):
    order = 24
    kinds: ClassVar = {
        "look_alike": (
            "Two names differ only in case, spaces or the form of a character.",
            "If they are the same, merge them with `derive`.",
        )
    }

    def findings(self, answers: Answers) -> Iterator[Finding]:
        run = answers.run
        first_spelling: dict[str, int] = {}
        twins = {}
        for segment in np.flatnonzero(run.is_part & ~run.is_period & ~run.is_fold).tolist():
            name = unicodedata.normalize("NFKC", run.segments[segment])
            plain = "".join(name.casefold().translate(_UNSEEN).split())
            if first_spelling.setdefault(plain, segment) != segment:
                twins[segment] = first_spelling[plain]
        marked = np.zeros(run.shape, bool)
        marked[list(twins)] = True
        yield from across_segments(
            run,
            marked,
            ("look_alike", "warning"),
            "Only case, spaces or the form of a character set apart {segments}",
            lambda segment, _: f"beside {run.segments[twins[segment]]}",
            "If they are the same, merge them with the option derive.",
        )
