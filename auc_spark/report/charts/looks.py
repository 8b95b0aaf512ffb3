"""How each model is drawn and named, so that it can be told from the others, in grey too."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

# From Okabe and Ito's colour-blind-safe set and Paul Tol's.
COLOURS = (
    "#0072b2",
    "#e69f00",
    "#cc79a7",
    "#009e73",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#444444",
    "#999933",
    "#882255",
    "#44aa99",
    "#aa4499",
)
# The lengths of dashes and gaps in turn, in pixels.
DASHES = (
    "",
    "8 3",
    "2 2",
    "8 2 2 2",
    "15 3",
    "4 4",
    "8 2 2 2 2 2",
    "2 6",
    "14 2 4 2",
    "2 2 2 7",
    "8 8",
    "5 2 5 8",
)
SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "triangle-down",
    "cross",
    "x",
    "star",
    "pentagon",
    "hourglass",
    "bowtie",
    "triangle-left",
)
# So few are told apart by how dark they are.
MOST_SOLID = 3


def looks_of(models: Sequence[str]) -> list[dict[str, Any]]:
    looks = []
    for model, name in enumerate(models):
        turn, place = divmod(model, len(COLOURS))
        colour = COLOURS[(place + turn) % len(COLOURS)]
        dashes = DASHES[place] if len(models) > MOST_SOLID else None
        looks.append(
            {
                "name": as_plotly_text(name),
                "colour": colour,
                "dash": ",".join(f"{n}px" for n in dashes.split()) if dashes else "solid",
                "symbol": "circle" if dashes is None else SYMBOLS[place],
                # Within a row that all models share.
                "offset": 0.7 * ((model + 0.5) / len(models) - 0.5),
                "mark": _mark(colour, dashes),
            }
        )
    return looks


def as_plotly_text(text: str, width: int = 32) -> str:
    """Plotly reads some HTML in its labels, and wraps none of them."""
    lines = textwrap.wrap(text, width) if len(text) > width else [text]
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def _mark(colour: str, dashes: str | None) -> str:
    """The picture beside a model's name."""
    if dashes is None:
        width = 10
        shape = f'<circle cx="5" cy="5" r="5" fill="{colour}"/>'
    else:
        stroke = f'stroke="{colour}" stroke-width="3" stroke-dasharray="{dashes or "none"}"'
        width = 30
        shape = f'<path d="M0 5h30" {stroke}/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="10">{shape}</svg>'
    return f"data:image/svg+xml,{quote(svg)}"
