"""What to evaluate: the options of `evaluate`, which the job file and the flags share."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from auc_spark.errors import OptionError
from auc_spark.options import checks, spellings
from auc_spark.options.declared import Declared

# Starts the name of a column that we add to the user's table.
OURS = "__auc_"


@dataclass(frozen=True)
class Options(Declared):
    """The fields of `Declared`, and what follows from them."""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """`lower_is_positive` may be true for all the score columns, or false."""
        given = spellings.with_ratings_as_scores(spellings.with_class_columns(given))
        if isinstance(for_all := given.get("lower_is_positive"), bool):
            if for_all and given.get("model") is not None:
                raise OptionError("In a long table, `lower_is_positive` lists the models' names.")
            given = {**given, "lower_is_positive": given.get("scores") if for_all else None}
        options = super().of(given)
        if options.label_delay and not options.as_of:
            now = datetime.datetime.now(datetime.UTC)
            options = replace(options, as_of=now.isoformat(timespec="seconds"))
        # A protected or a banded column is a segmentation too.
        more = ((name,) for name in (*options.protected, *options.bands))
        return replace(options, segments=tuple(dict.fromkeys((*options.segments, *more))))

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Each of several labels is a class."""
        found = super().read(given)
        if isinstance(found.get("label"), tuple) and not found.get("classes"):
            found["classes"] = found["label"]
        return found

    def __getstate__(self) -> dict[str, Any]:
        """Tasks get the options, but need no table of labels, which may be a DataFrame."""
        return vars(self) | {"label_input": None}

    @property
    def is_multilabel(self) -> bool:
        return isinstance(self.label, tuple)

    @property
    def is_multiclass(self) -> bool:
        """Whether a model has a ranking for each class."""
        return len(self.classes) > 2 or self.is_multilabel

    @property
    def rankings_of_a_model(self) -> int:
        return len(self.classes) if self.is_multiclass else 1

    @property
    def labels(self) -> tuple[str, ...]:
        """The label columns."""
        if isinstance(self.label, Mapping):
            return tuple(dict.fromkeys(self.label.values()))
        return (self.label,) if isinstance(self.label, str) else self.label or ()

    def label_of(self, model: str, positive_class: int | None = None) -> str | None:
        """The label column. Of several labels, that of this class, or else the first."""
        if isinstance(self.label, tuple):
            return self.label[positive_class or 0]
        return self.label[model] if isinstance(self.label, Mapping) else self.label

    def baseline_of(self, model: str) -> str | None:
        """The model that this one is compared with, if any."""
        baseline = self.baseline.get(model) if isinstance(self.baseline, Mapping) else self.baseline
        if baseline is None or baseline == model or self.label_of(baseline) != self.label_of(model):
            return None
        return baseline

    @property
    def crosses(self) -> tuple[tuple[str, ...], ...]:
        """The columns of each segmentation. Number 0, with none, is the whole table.

        After the user's own come the periods and the fold, each alone and crossed with those.
        A period's column has the name of its length, such as `week`.
        """
        users = [(), *(cross for cross in self.segments if not cross[0].startswith(OURS))]
        axes = (*self.every, *([self.fold] if self.fold else []))
        crossed = [(axis, *cross) for axis in axes for cross in users if axis not in cross]
        return tuple(dict.fromkeys(((), *self.segments, *crossed)))

    @property
    def segment_columns(self) -> tuple[str, ...]:
        """Last come those that we add once the rows are open, so that they move no others."""
        columns = dict.fromkeys(column for cross in self.crosses for column in cross)
        return tuple(sorted(columns, key=lambda column: column.startswith(OURS)))

    @property
    def pairs_rows(self) -> bool:
        return self.baseline is not None and self.paired

    @property
    def has_reference(self) -> bool:
        return bool(self.reference or self.reference_where)

    def with_bands_of(self, earlier: "Options") -> Self:
        """A number of bands takes the edges of an earlier result, so that its segments match."""
        theirs = {name: cuts for name, cuts in earlier.bands.items() if isinstance(cuts, tuple)}
        bands = {
            name: theirs.get(name, cuts) if isinstance(cuts, int) else cuts
            for name, cuts in self.bands.items()
        }
        return replace(self, bands=bands)

    def on_reference_rows(self) -> Self:
        """For the rows of `reference_where`, with only what a reference needs."""
        unneeded: tuple[str, ...] = ("reference_where", "baseline", "thresholds", "probabilities")
        unneeded += ("amount", "every", "fold", "swaps", "mistakes", "keep")
        unneeded += ("protected", "reference_groups")
        # A reference is read from its curves, which the default `bins` make fine enough.
        defaults = {name: getattr(Options(), name) for name in (*unneeded, "bins")}
        return replace(self._narrowed(f"({self.reference_where}\n)"), **defaults)

    def on_evaluated_rows(self) -> Self:
        if not self.reference_where:
            return self
        return self._narrowed(f"({self.reference_where}\n) IS NOT TRUE")

    def _narrowed(self, condition: str) -> Self:
        # The line ends close any comment.
        return replace(self, where=f"({self.where}\n) AND {condition}" if self.where else condition)

    def thresholds_of(self, model: str) -> tuple[float, ...]:
        given = self.thresholds
        return given.get(model, ()) if isinstance(given, Mapping) else given

    def score_edges_of(self, model: str) -> tuple[float, ...]:
        given = self.score_edges
        return given.get(model, ()) if isinstance(given, Mapping) else given

    def check(self) -> None:
        checks.check_columns(self)
        checks.check_classes(self)
        checks.check_analyses(self)
        checks.check_companions(self)
        checks.check_time(self)
        if not self.model:
            self.check_models(tuple(self.scores))

    def check_models(self, models: tuple[str, ...]) -> None:
        """A long table names its models in the data, so there this check waits for the scan."""
        checks.check_models(self, models)
