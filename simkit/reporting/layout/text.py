"""Fits names into boxes, with no font at hand."""

from __future__ import annotations

import textwrap
import unicodedata

TITLE_SIZE = 13
NOTE_SIZE = 11
LINE = 15


def text_width(text: str, size: float) -> float:
    """Roughly the width in a sans-serif font of `size` pixels, erring on the wide side."""
    return size * sum(map(_ems, text))


def shortened(text: str, longest: int) -> str:
    """Past `longest` characters the middle is left out, as names often differ only in a number at the end."""
    tail = longest // 3
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def title_lines(name: str) -> tuple[str, ...]:
    """One line, or up to three that are as short as can be."""
    name = shortened(" ".join(name.split()), 48)
    for width, most in [*((width, 2) for width in range(12, 19)), (18, 3)]:
        lines = textwrap.wrap(name, width, break_long_words=most == 3)
        if len(lines) <= most and all(len(line) <= 18 for line in lines):
            return tuple(lines) or ("",)
    return tuple(textwrap.wrap(name, 24))


def _ems(letter: str) -> float:
    if letter in " iljI.,:;'|!":
        return 0.31
    if letter in "frt()-/":
        return 0.42
    if letter in "mwMW@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.74 if letter.isupper() else 0.62
