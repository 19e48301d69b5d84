"""Sorts the values of an attribute into a few colours."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from simkit.analysis.classes import is_missing
from simkit.clock.notation import is_number
from simkit.errors import ModelError
from simkit.log import Log
from simkit.reporting import style

# Green and vermilion come late, as they also mean open and closed.
_COLORS = (style.BLUE, style.ORANGE, style.PURPLE, style.SKY, style.GREEN, style.YELLOW, style.VERMILION, style.BLACK)
_RAMP = ("#FDE725", "#5EC962", "#21918C", "#3B528B", "#440154")  # viridis, for ranges of a number
_OTHER = "#7A6A53"
_LONGEST = 200


def check_name(log: Log, color_by: str | None) -> None:
    names = list(dict.fromkeys([*log.attributes, "source"]))
    if color_by is not None and color_by not in names:
        raise ModelError(f"color_by={color_by!r} is not an attribute in this run. Use {' or '.join(map(repr, names))}.")


def default_coloring(attributes: list[dict[str, Any]]) -> str | None:
    """The first with a colour for each of its values, and names before numbers."""
    varied = [each for each in attributes if 1 < len(each["texts"]) <= len(_COLORS)]
    best = min(varied, key=lambda each: (each["name"] == "source", each["numeric"]), default=None)
    return best["name"] if best else None


def attribute(name: str, entities: list[int], cursors: list[int], values: list[Any]) -> dict[str, Any]:
    """Each value is a position in `texts`, and `classes` gives each text its entry in `legend`, or -1 for none."""
    written = [None if is_missing(value) else _text(value) for value in values]
    examples = {text: value for text, value in zip(written, values, strict=True) if text is not None}
    numeric = all(map(is_number, examples.values()))
    texts = sorted(examples, key=examples.__getitem__ if numeric else str.casefold)
    if len(texts) <= len(_COLORS):
        classes, legend = list(range(len(texts))), list(zip(texts, _COLORS, strict=False))
    elif numeric:
        classes, legend = _ranges([float(examples[text]) for text in texts])
    else:
        counts = Counter(text for text in written if text is not None)
        common = {text: at for at, text in enumerate(sorted(text for text, _ in counts.most_common(len(_COLORS) - 1)))}
        classes = [common.get(text, len(common)) for text in texts]
        legend = [*zip(common, _COLORS, strict=False), ("others", _OTHER)]
    positions: dict[str | None, int] = {text: position for position, text in enumerate(texts)}
    return {
        "name": name,
        "entity": entities,
        "cursor": cursors,
        "value": [positions.get(text, -1) for text in written],
        "texts": texts,
        "classes": classes,
        "legend": legend,
        "numeric": numeric,
    }


def _text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:_LONGEST]


def _ranges(numbers: list[float]) -> tuple[list[int], list[tuple[str, str]]]:
    """Bands that hold about as many distinct values each, with edges as round as will keep them apart."""
    exact = np.quantile(numbers, np.arange(1, len(_RAMP)) / len(_RAMP), method="higher").tolist()
    roundings = ([float(f"{edge:.{digits}g}") for edge in exact] for digits in range(2, 16))
    edges = next((edges for edges in roundings if len(set(edges)) == len(exact)), exact)
    shown = [f"{edge:,.15g}" for edge in edges]
    names = [f"under {shown[0]}", *(f"{low} to under {high}" for low, high in pairwise(shown)), f"{shown[-1]} or more"]
    return np.searchsorted(edges, numbers, "right").tolist(), list(zip(names, _RAMP, strict=True))
