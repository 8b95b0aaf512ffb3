"""The colours of the heat maps. All are light enough for dark text, and none is a model's."""

from dataclasses import dataclass

Colour = tuple[int, int, int]
# Each pair stays apart for colour-blind readers.
RED, TEAL = (232, 112, 106), (78, 178, 166)
PURPLE, ORANGE = (166, 140, 216), (238, 146, 58)
GREY = (240, 240, 240)


@dataclass(frozen=True)
class Scale:
    """For a figure that is clearly below, neither, and clearly above."""

    colours: tuple[Colour, Colour, Colour]
    words: tuple[str, str, str]
    caption: str


def _scale(below: tuple[str, Colour, str], above: tuple[str, Colour, str], holds: str) -> Scale:
    caption = f"{below[0]}: {below[2]}. {above[0]}: {above[2]}. Grey: {holds}."
    return Scale((below[1], GREY, above[1]), (below[2], holds, above[2]), caption)


LOW_OR_HIGH = _scale(("Red", RED, "too low"), ("Teal", TEAL, "above the rest"), "holds")
WORSE_OR_BETTER = _scale(("Red", RED, "worse"), ("Teal", TEAL, "better"), "no worse")
# Either side is a fault, so neither gets the colour of good news.
UNDER_OR_OVER = _scale(
    ("Purple", PURPLE, "predicts too little"), ("Orange", ORANGE, "predicts too much"), "holds"
)
