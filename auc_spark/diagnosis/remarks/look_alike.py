"""Values are compared exactly, so one that was typed in two ways makes two segments."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from auc_spark.diagnosis.answers import Answers
from auc_spark.diagnosis.check import Remark
from auc_spark.diagnosis.finding import Finding
from auc_spark.diagnosis.telling import across_segments

# Spaces, double quotes and invisible characters; then apostrophes and dashes of any form.
_PLAINER = {'[\\s"\u200b\ufeff\u201c\u201d]': "", "[\u2018\u2019]": "'", "[\u2013\u2014]": "-"}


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
        segments = np.flatnonzero(run.is_part & ~run.is_period & ~run.is_fold)
        plain = _plain(run.names.take(segments)).dictionary_encode().indices.to_numpy()
        first_spelling = np.arange(len(run.segments))
        first_spelling[segments] = segments[np.unique(plain, return_index=True)[1][plain]]
        is_twin = first_spelling != np.arange(len(run.segments))
        yield from across_segments(
            run,
            np.broadcast_to(is_twin[:, None], run.shape),
            ("look_alike", "warning"),
            "Only case, spaces or the form of a character set apart {segments}",
            lambda segment, _: f"beside {run.segments[first_spelling[segment]]}",
            "If they are the same, merge them with the option derive.",
        )


def _plain(names: pa.Array) -> pa.Array:
    names = pc.utf8_lower(pc.utf8_normalize(names, "NFKD"))
    for pattern, replacement in _PLAINER.items():
        names = pc.replace_substring_regex(names, pattern, replacement)
    return names
