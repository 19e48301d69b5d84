"""The flow diagram of a model."""

from __future__ import annotations

import math
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING, Any

from simkit.blueprint import Blueprint, Part
from simkit.clock.notation import is_number
from simkit.errors import ModelError
from simkit.reporting import style
from simkit.reporting.layout import WIDTH, Box, Layout, as_drawn, lay_out
from simkit.reporting.layout.shapes import Point
from simkit.reporting.layout.text import LINE, NOTE_SIZE, TITLE_SIZE, shortened, text_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.path import Path

_PIXELS_PER_INCH = 110
_MOST_INCHES = 40
_MOST_NAMED = 600
"""With more parts than this, their names would be specks."""
_LINK = "#66727E"
_COLORS = {"source": style.GREEN, "wait": style.ORANGE, "work": style.BLUE, "exit": style.INK}


def diagram(subject: Any, ax: Axes | None = None, *, width: float = WIDTH) -> Axes:
    """Draw the components, links and groups of a model, or of the model behind a result or an experiment.

    A flow that is much longer than `width` pixels goes on in further rows.
    """
    blueprint = getattr(subject, "blueprint", subject)
    if not isinstance(blueprint, Blueprint):
        raise ModelError(f"diagram draws a Model, a Result or an Experiment, not a {type(subject).__name__}.")
    if not is_number(width) or not width > 0:
        raise ModelError(f"width={width!r} must be a number of pixels, such as 400.")
    blueprint = as_drawn(blueprint)
    layout = lay_out(blueprint, width)
    ax = style.axes(ax, diagram_size(blueprint, width))
    ax.set(
        xlim=(0, layout.width), ylim=(layout.height + LINE * bool(_unexplained(blueprint, layout)), 0), aspect="equal"
    )
    ax.set_axis_off()
    _draw_boxes(ax, [outline.box for outline in layout.outlines], "#52657A10", style.RULE, zorder=1)
    _draw_links(ax, blueprint, layout)
    colors = [_color(part) for part in blueprint.parts]
    _draw_boxes(ax, layout.boxes, [_tint(color) for color in colors], colors, zorder=3)
    _draw_boxes(ax, [label.box for label in layout.labels], "white", "none", zorder=3)
    if len(blueprint.parts) <= _MOST_NAMED:
        _write_names(ax, blueprint, layout)
    return ax


def diagram_size(blueprint: Blueprint, width: float = WIDTH) -> tuple[float, float]:
    """The width and height, in inches, of a figure in which the diagram reads well."""
    layout = lay_out(as_drawn(blueprint), width)
    scale = min(1 / _PIXELS_PER_INCH, _MOST_INCHES / max(layout.width, layout.height))
    return max(layout.width * scale, 1) + 0.1, max(layout.height * scale, 0.5) + 0.1


def _color(part: Part) -> str:
    return style.VERMILION if part.lost else style.PURPLE if part.consumed else _COLORS.get(part.role, style.MUTED)


def _tint(color: str) -> tuple[float, ...]:
    from matplotlib.colors import to_rgb

    return tuple(0.9 + 0.1 * channel for channel in to_rgb(color))


def _draw_boxes(ax: Axes, boxes: list[Box], fill: Any, edge: Any, zorder: int) -> None:
    from matplotlib.collections import PathCollection
    from matplotlib.patches import BoxStyle

    rounded = BoxStyle.Round(pad=0, rounding_size=7)
    paths = [rounded(box.left, box.top, box.width, box.height, 1) for box in boxes]
    ax.add_collection(PathCollection(paths, facecolors=fill, edgecolors=edge, linewidths=1, zorder=zorder), False)


def _draw_links(ax: Axes, blueprint: Blueprint, layout: Layout) -> None:
    from matplotlib.collections import PathCollection, PolyCollection
    from matplotlib.path import Path

    solid: list[Path] = []
    dashed: list[Path] = []
    for link, route in zip(blueprint.links, layout.routes, strict=True):
        (solid if link.kind == "route" else dashed).append(_rounded(route[::-1]))  # merged dashes then fall in step
    paths = [Path.make_compound_path(*each) for each in (solid, dashed)]  # so that shared stretches get no darker
    lines = PathCollection(paths, facecolors="none", edgecolors=_LINK, linewidths=0.9, linestyles=["-", "--"])
    heads = [[(x, y), (x - 8, y - 4), (x - 8, y + 4)] for x, y in {route[-1] for route in layout.routes}]
    for collection in (lines, PolyCollection(heads, facecolors=_LINK, edgecolors="none")):
        collection.set_zorder(2)
        ax.add_collection(collection, False)


def _rounded(route: list[Point]) -> Path:
    from matplotlib.path import Path

    def towards(corner: Point, other: Point) -> Point:
        share = min(0.5, 8 / (math.dist(corner, other) or 1))
        return corner[0] + (other[0] - corner[0]) * share, corner[1] + (other[1] - corner[1]) * share

    points, codes = [(route[0][0] - 4, route[0][1])], [Path.MOVETO]
    for before, corner, after in zip(route, route[1:], route[2:], strict=False):
        points += [towards(corner, before), corner, towards(corner, after)]
        codes += [Path.LINETO, Path.CURVE3, Path.CURVE3]
    return Path([*points, route[-1]], [*codes, Path.LINETO])


def _write_names(ax: Axes, blueprint: Blueprint, layout: Layout) -> None:
    def write(at: Point, text: str, size: float, room: float, **look: Any) -> None:
        size *= min(1, room / (1.04 * text_width(text, size) or 1))  # matplotlib's own font is a wide one
        ax.add_artist(_scaling_text()(at, style.literal(text), size, **{"ha": "center", "color": style.MUTED, **look}))

    capacities = blueprint.capacities or (None,) * len(blueprint.parts)
    for part, capacity, card, box in zip(blueprint.parts, capacities, layout.cards, layout.boxes, strict=True):
        notes = _notes(blueprint, part, capacity, box.width - 8)
        x, y = box.centre
        y -= (LINE * len(card.title) + (LINE - 2) * len(notes)) / 2 - LINE / 2
        for line in card.title:
            write((x, y), line, TITLE_SIZE, box.width - 10, color=style.INK)
            y += LINE
        for note in notes:
            write((x, y), note, NOTE_SIZE - 1, box.width - 8)
            y += LINE - 2
    for outline in layout.outlines:
        box = outline.label.box
        write((box.left, box.centre[1]), outline.label.text, NOTE_SIZE, box.width, ha="left", weight="bold")
    for label in layout.labels:
        write(label.box.centre, label.text, NOTE_SIZE - 1, label.box.width, color=style.INK)
    if notes := _unexplained(blueprint, layout):
        key = f"Dashed links with no note: {', '.join(notes)}"
        write((12, layout.height + LINE / 3), key, NOTE_SIZE, layout.width - 24, ha="left")


def _unexplained(blueprint: Blueprint, layout: Layout) -> list[str]:
    """The notes of dashed links that found no spot on any of them."""
    shown = {label.text for label in layout.labels}
    return sorted({link.label for link in blueprint.links if link.kind != "route"} - shown)


def _notes(blueprint: Blueprint, part: Part, capacity: tuple[int, int] | None, room: float) -> list[str]:
    """What kind of component it is, how many it holds, and which resources it uses."""
    notes = ["Exit (lost)" if part.lost else part.kind]
    if capacity is not None and part.role != "step":
        least, most = capacity
        notes[0] += (
            f" \N{MULTIPLICATION SIGN}{most}" if least == most else f" \N{MULTIPLICATION SIGN}{least}\N{EN DASH}{most}"
        )
    longest = int(room / 4.6)
    if units := Counter(part.resources) | Counter(part.also_uses):
        names = [f"{count} " * (count > 1) + blueprint.resources[resource] for resource, count in units.items()]
        listed = ", ".join(names)
        notes.append(listed if len(listed) <= longest or len(names) == 1 else f"{names[0]} +{len(names) - 1}")
    return [shortened(note, longest) for note in notes]


@cache
def _scaling_text() -> Any:
    """The class is made on first use, so that importing simkit does not import matplotlib."""
    from matplotlib.text import Text

    class ScalingText(Text):
        """Text whose size is in the units of the drawing, so that it fits its box in a figure of any size."""

        def __init__(self, at: Point, text: str, size: float, **look: Any) -> None:
            super().__init__(*at, text, va="center_baseline", zorder=4, fontsize=size * 72 / _PIXELS_PER_INCH, **look)
            self.drawn_size = size
            self.set_in_layout(False)

        def draw(self, renderer: Any) -> None:
            (left, _), (right, _) = self.get_transform().transform([(0, 0), (self.drawn_size, 0)])
            self.set_fontsize(max(1, (right - left) / renderer.points_to_pixels(1)))
            super().draw(renderer)

    return ScalingText
