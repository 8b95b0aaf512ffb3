"""The colours of the heat maps. All are light enough for dark text, and none is a model's."""

from dataclasses import dataclass

Colour = tuple[int, int, int]
# Each pair stays apart for colour-blind readers.
RED, TEAL = (232, 112, 106), (78, 178, 166)
PURPLE, ORANGE = (166, 140, 216), (238, 146, 58)
GREY = (230, 232, 235)


@dataclass(frozen=True)
class Scale:
    """For a figure that is clearly below, that holds, and that is clearly above."""

    colours: tuple[Colour, Colour, Colour]
    words: tuple[str, str, str]
    caption: str


LEVEL = Scale((RED, GREY, GREY), ("too low", "holds", ""), "Red: too low. Grey: holds.")
CHANGE = Scale(
    (RED, GREY, TEAL), ("worse", "no worse", "better"), "Red: worse. Teal: better. Grey: no worse."
)
# Either side is a fault, so neither gets the colour of good news.
RATIO = Scale(
    (PURPLE, GREY, ORANGE),
    ("predicts too little", "holds", "predicts too much"),
    "Purple: predicts too little. Orange: predicts too much. Grey: holds.",
)
