"""One colour-blind-safe look for every plot and page. It is set on each Axes, so the user's rcParams never change."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"
BLACK = "#000000"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, YELLOW)

INK = "#1F2933"
MUTED = "#5F6B76"
RULE = "#C5CCD3"
FAINT = "#E8ECEF"

FONT_SIZE = 9
SIZE = (7.5, 3.6)
"""Of a new figure, in inches."""

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f]")  # fonts have no shape for these
_DASHES = ("-", "--", ":", "-.")


def color(position: int) -> str:
    """The colour of the series at this position. Colours repeat after the eighth."""
    return PALETTE[position % len(PALETTE)]


def dashes(position: int) -> str:
    """The line style of the series at this position, which tells apart those that share a colour."""
    return _DASHES[position // len(PALETTE) % len(_DASHES)]


def literal(text: object, longest: int | None = None) -> str:
    """Text that matplotlib draws as it stands, `$` included. Past `longest` characters, words in the middle go."""
    shown = _CONTROL.sub(" ", str(text))
    if longest is not None and len(shown) > longest:
        tail = longest // 3  # names often differ only in a number at the end
        start, end = shown[: longest - tail - 1], shown[len(shown) - tail :]
        shown = f"{start.rpartition(' ')[0] or start} … {end.partition(' ')[2] or end}"
    return shown.replace("$", r"\$")


def wrapped(text: object, width: int, lines: int = 2) -> str:
    """`literal` text, broken between words into about so many lines of `width` characters."""
    whole = literal(" ".join(str(text).split(" ")), width * lines - width // 4).replace(r"\$", "$")
    return literal("\n".join(textwrap.wrap(whole, width)))


def axes(ax: Axes | None = None, size: tuple[float, float] = SIZE) -> Axes:
    """The given Axes, or those of a new pyplot figure of `size` inches, in simkit's look."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=FONT_SIZE)
    ax.set_axisbelow(True)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set(color=MUTED, fontsize=FONT_SIZE)
    return ax


def title(ax: Axes, text: str) -> None:
    """Head the Axes with plain text."""
    ax.set_title(literal(text, 80), color=INK, fontsize=FONT_SIZE + 2, fontweight="bold")
