"""Builds the page of an animation, and shows or saves it."""

from __future__ import annotations

import base64
import html
import json
import os
import string
import zlib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from simkit.analysis import Result
from simkit.errors import InputError, ModelError
from simkit.reporting.player.coloring import check_name, default_coloring
from simkit.reporting.player.scene import scene
from simkit.reporting.player.stream import event_stream
from simkit.reporting.player.window import choose_window

_SCRIPTS = (
    "dom format stays replay gates playback coloring scenery key stations dots stage "
    "panels resources picking inspector messages controls main"
)


@dataclass(frozen=True)
class Animation:
    """A run from `start` to `end`, as a player. It shows itself in a notebook."""

    html: str = field(repr=False)
    """The whole page. It needs no other file, and no network."""
    name: str
    start: float
    end: float
    color_by: str | None
    note: str
    """What the page says about a window that simkit chose, or nothing."""

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page, making its folder if need be, and return its path."""
        path = Path(path).expanduser()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self.html, encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot save to {path}: {error.strerror}. Choose another place.") from error
        return path

    def _repr_html_(self) -> str:
        # A frame keeps the keys and styles of each player apart from the others', and from the notebook's.
        # A notebook that is not trusted drops the frame, and so shows the line after it.
        return (
            f'<iframe title="{html.escape(self.name)}: animation" style="width:100%;height:820px;border:0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
            '<p class="simkit-untrusted">The player is not shown, because this notebook is not trusted. '
            "Trust the notebook, or run this cell again.</p>"
            "<style>iframe + .simkit-untrusted { display: none }</style>"
        )


def animate(result: Result, start: Any = None, end: Any = None, color_by: str | None = None) -> Animation:
    """Replay a run, to watch or to step through.

    `start` and `end` are moments, such as 90, "2h" or "08:30". Without them a long run shows a busy stretch.
    `color_by` is an attribute or "source"; by default, the first of those with a handful of values.
    """
    if not isinstance(result, Result):
        raise ModelError(
            f"animate replays the Result of one run, and was given {type(result).__name__}. "
            "Write sk.animate(sk.run(model))."
        )
    check_name(result.log, color_by)
    window = choose_window(result.blueprint, result.log, start, end)
    stream = event_stream(result, window)
    color_by = default_coloring(stream["attributes"]) if color_by is None else color_by
    setting = {**scene(result.blueprint, window), "colorBy": color_by, "isWhole": window.end == result.end}
    data = json.dumps({"scene": setting, "stream": stream}, separators=(",", ":"), allow_nan=False)
    page = string.Template(_static("page.html")).substitute(
        title=html.escape(result.blueprint.name),
        style=_static("player.css"),
        script="\n".join(_static(f"{name}.js") for name in _SCRIPTS.split()),
        note=html.escape(window.note),
        data=base64.b64encode(zlib.compress(data.encode())).decode(),
    )
    return Animation(page, result.blueprint.name, window.start, window.end, color_by, window.note)


@cache
def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
