"""The faults that are planted, and the findings that count as naming each."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.verdicts import effects
from benchmarks.verdicts.shapes import SPREADS, Rows, Shape, blend, expit, logit, where

STANDARD_ERRORS = 5
PROBABILITIES = {"probabilities": ["s"]}
GROUPS = {"protected": ["group"], "fpr_targets": [0.1]}
COUNTRY, GROUP = "country=0", "group=0"


@dataclass(frozen=True)
class Cause:
    # From healthy rows and a strength between 0 and 1.
    plant: Callable[[Shape, Rows, float], Rows]
    # The kinds that name it, and the others that are true of such data.
    kinds: str = ""
    symptoms: str = ""
    # The segment where it lies; None for the whole model.
    place: str | None = None
    options: dict = field(default_factory=dict)
    has_reference: bool = True
    # What it moves. Without one it is planted at full strength, and must be named.
    figure: effects.Figure | None = None
    # It is planted no smaller than this, which is twice the least that the product would tell.
    least: float = 0.0
    # What the finding must say, in one of these words.
    words: tuple[str, ...] = ("",)

    def strength(self, shape: Shape) -> tuple[float, bool]:
        """That of an effect of five standard errors, and whether the shape allows one."""
        if self.figure is None:
            return 1.0, True
        by_country = self.place == COUNTRY
        if by_country and shape.countries > 100:
            # The other rows add next to no error, so the one small country is measured alone.
            shape = replace(shape, rows=shape.rows // shape.countries, first_share=1.0)
            by_country = False
        scale = max(1, 240_000 // shape.rows)
        healthy = shape.healthy(shape.draw(np.random.default_rng(0), scale))
        before, variance = effects.measured(self.figure, shape.sampled(healthy), by_country)
        strengths, reached = [0.0], [0.0]
        for strength in np.linspace(0, 1, 9)[1:] ** 1.5:
            rows = shape.sampled(self.plant(shape, healthy, strength))
            after, own = effects.measured(self.figure, rows, by_country)
            error = np.sqrt(scale * (own + variance * self.has_reference))
            effect = before - after
            strengths.append(strength)
            reached.append(effect / max(STANDARD_ERRORS * error, self.least))
            if reached[-1] >= 1:
                return float(np.interp(1, reached[-2:], strengths[-2:])), True
        return 1.0, False


def _in_country(rows: Rows, name: str, values: np.ndarray | float) -> Rows:
    return rows | {name: np.where(rows["country"] == 0, values, rows.get(name, False))}


def _noisier(shape: Shape, rows: Rows, strength: float) -> np.ndarray:
    return shape.probability(rows, blend(rows["risk"], rows["noise"], strength))


def _decay(shape: Shape, rows: Rows, strength: float) -> Rows:
    return _in_country(rows, "s", _noisier(shape, rows, strength))


def _inversion(shape: Shape, rows: Rows, strength: float) -> Rows:
    return _in_country(rows, "s", shape.probability(rows, -rows["risk"]))


def _cut_off(shape: Shape, rows: Rows, strength: float) -> Rows:
    return where(rows, (rows["country"] != 0) | (rows["risk"] > 2.7 * strength - 1.7))


def _moved_shares(shape: Shape, rows: Rows, strength: float) -> Rows:
    is_hard = SPREADS[rows["country"] % len(SPREADS)] == SPREADS.min()
    return where(rows, is_hard | (rows["chance"] > 0.9 * strength))


def _rescaled(shape: Shape, rows: Rows, strength: float) -> Rows:
    centre = logit(np.average(rows["s"]))
    return rows | {"s": expit(centre + (logit(rows["s"]) - centre) * (1 + strength))}


def _new_base_rate(shape: Shape, rows: Rows, strength: float) -> Rows:
    """Fewer negatives, at random, leave the ROC curve as it was."""
    return where(rows, rows["y"] | (rows["chance"] > 0.8 * strength))


def _over_prediction(shape: Shape, rows: Rows, strength: float) -> Rows:
    return _in_country(rows, "s", expit(logit(rows["s"]) + 2 * strength))


def _late_labels(shape: Shape, rows: Rows, strength: float) -> Rows:
    return rows | {"y": rows["y"] & (rows["chance"] > 0.7 * strength)}


def _unequal(shape: Shape, rows: Rows, strength: float) -> Rows:
    return rows | {"s": expit(logit(rows["s"]) + 2 * strength * (rows["group"] == 0))}


_FELL = "change change_of_ranking change_of_both change_of_mix"
_BROKEN = f"{_FELL} weak shifted miscalibrated misshapen"
_UNEQUAL = "unequal_scores unequal_errors unequal_selection"
_CALIBRATION = {"figure": effects.log_observed_to_predicted, "options": PROBABILITIES}

CAUSES = {
    "none": Cause(lambda _, rows, __: rows, options=PROBABILITIES | GROUPS),
    "weak": Cause(_decay, "weak", "", COUNTRY, has_reference=False, figure=effects.auc, least=0.04),
    "constant": Cause(
        lambda _, rows, __: _in_country(rows, "s", 0.05), "few_values", _BROKEN, COUNTRY
    ),
    "inverted": Cause(_inversion, "inverted", _BROKEN, COUNTRY),
    "no labels": Cause(
        lambda _, rows, __: _in_country(rows, "unlabelled", True), "left_out", "undefined", COUNTRY
    ),
    "no positives": Cause(
        lambda _, rows, __: _in_country(rows, "y", False), "undefined", "", COUNTRY
    ),
    "decay": Cause(_decay, "change_of_ranking", "weak", COUNTRY, figure=effects.auc, least=0.02),
    "decay of all": Cause(
        lambda shape, rows, strength: rows | {"s": _noisier(shape, rows, strength)},
        "change_of_ranking",
        figure=effects.auc,
        least=0.02,
    ),
    "cut-off": Cause(_cut_off, "change_of_mix", "shifted", COUNTRY, figure=effects.auc, least=0.02),
    "moved shares": Cause(
        _moved_shares, "change_of_shares change_of_mix", "shifted", figure=effects.auc, least=0.02
    ),
    "rescaled": Cause(_rescaled, "rescaled", "shifted", figure=effects.promised_auc, least=0.02),
    "new base rate": Cause(
        _new_base_rate, "rescaled", "shifted", figure=effects.log_predicted_to_observed, least=0.2
    ),
    "over-prediction": Cause(
        _over_prediction,
        "miscalibrated",
        "misshapen",
        COUNTRY,
        has_reference=False,
        least=0.1,
        **_CALIBRATION,
    ),
    "late labels": Cause(
        _late_labels,
        "miscalibrated",
        "misshapen",
        has_reference=False,
        least=0.1,
        words=("arrived", "late"),
        **_CALIBRATION,
    ),
    "unequal group": Cause(
        _unequal,
        _UNEQUAL,
        "",
        GROUP,
        GROUPS,
        has_reference=False,
        figure=effects.bpsn_less_bnsp,
        least=0.1,
    ),
}
