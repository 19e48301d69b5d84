"""What the player needs to know of the model: its parts, their layouts and its clock."""

from __future__ import annotations

from collections import Counter
from itertools import zip_longest
from typing import Any

import numpy as np

from simkit.blueprint import Blueprint, Part
from simkit.clock import Clock
from simkit.reporting.layout import WIDTH, Box, Layout, as_drawn, lay_out
from simkit.reporting.layout.columns import columns
from simkit.reporting.player.window import Clip

_NARROWER = (1060, 360)
"""Widths of the layouts for a notebook's column and for a phone."""
_MOST_PARTS_TO_REFLOW = 200
_TRAITS = (
    "name",
    "kind",
    "role",
    "timed",
    "destination",
    "lost",
    "has_slots",
    "regroups",
    "consumed",
    "belt",
    "also_uses",
)


def scene(blueprint: Blueprint, window: Clip) -> dict[str, Any]:
    drawn = as_drawn(blueprint)
    layouts = [lay_out(drawn, WIDTH)]
    for width in _NARROWER if len(drawn.parts) <= _MOST_PARTS_TO_REFLOW else ():
        if layouts[-1].width > width and (narrower := lay_out(drawn, width)).width < layouts[-1].width:
            layouts.append(narrower)
    return {
        "start": window.start,
        "end": window.end,
        "warmup": blueprint.warmup,
        "clock": _clock(blueprint.clock, window),
        "parts": [_part(part) for part in blueprint.parts],
        "cards": [vars(card) for card in layouts[0].cards],
        "order": sorted(range(len(blueprint.parts)), key=columns(drawn).__getitem__),
        "links": [vars(link) for link in drawn.links],
        "resources": [{"name": name, "home": home} for name, home in zip_longest(blueprint.resources, blueprint.homes)],
        "stocks": [{"name": stock.name, "capacity": stock.capacity} for stock in blueprint.stocks],
        "layouts": [_layout(layout) for layout in layouts],
    }


def _part(part: Part) -> dict[str, Any]:
    return {
        **{name: getattr(part, name) for name in _TRAITS},
        "needs": [] if part.releases else list(Counter(part.resources).items()),
    }


def _layout(layout: Layout) -> dict[str, Any]:
    def data(box: Box) -> dict[str, float]:
        return {"x": box.left, "y": box.top, "width": box.width, "height": box.height}

    return {
        "width": layout.width,
        "height": layout.height,
        "boxes": [data(box) for box in layout.boxes],
        "outlines": [
            {"box": data(outline.box), "text": outline.label.text, "label": data(outline.label.box)}
            for outline in layout.outlines
        ],
        "routes": layout.routes,
        "labels": [{"text": label.text, "box": data(label.box)} for label in layout.labels],
    }


def _clock(clock: Clock, window: Clip) -> dict[str, Any]:
    """`day` and `timeOfDay` are what the wall clock shows at time 0. `shifts` are its changes, in seconds."""
    data: dict[str, Any] = {"unit": clock.unit_name, "seconds": clock.seconds, "timeOfDay": None, "shifts": []}
    if clock.has_start:
        data["day"], _, time = clock.label(0).rpartition(" ")
        data["timeOfDay"] = sum(int(field) * size for field, size in zip(time.split(":"), (3600, 60, 1), strict=False))
    if clock.changes:
        # Clocks change on a quarter of an hour.
        first, last = ((edge * clock.seconds + data["timeOfDay"]) // 900 for edge in (window.start, window.end))
        quarters = np.arange(first, last + 1, 1 + (last - first) // 1_000_000)
        times = (quarters * 900 - data["timeOfDay"]) / clock.seconds
        shifts = np.rint((clock.wall(times) - times) * clock.seconds)
        changes = np.flatnonzero(np.diff(shifts, prepend=0))
        data["shifts"] = list(zip(times[changes].tolist(), shifts[changes].tolist(), strict=True))
    return data
