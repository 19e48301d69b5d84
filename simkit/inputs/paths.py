"""Finding a data file from the code that names it."""

from __future__ import annotations

import filecmp
import inspect
import os
from pathlib import Path

from simkit.errors import InputError


def locate(source: str | os.PathLike[str]) -> Path:
    """The file meant. A relative path is looked for beside the caller's source file and in the working folder."""
    path = Path(source).expanduser()
    places = list(dict.fromkeys(folder / path for folder in (*_callers_folder(), Path.cwd())))
    found = [place for place in places if place.is_file()]
    if not found:
        raise InputError(f"{source}: there is no such file. Looked for {' and '.join(map(str, places))}.")
    if len(found) == 2 and not filecmp.cmp(found[0], found[1], shallow=False):
        raise InputError(f"{source} could be {found[0]} or {found[1]}, which differ. Give the whole path of one.")
    return found[0]


def _callers_folder() -> list[Path]:
    frame = inspect.currentframe()
    while frame and str(frame.f_globals.get("__name__")).startswith("simkit.inputs."):
        frame = frame.f_back
    # A notebook's cells, and the prompt, have no file.
    file = Path(frame.f_code.co_filename) if frame else Path()
    return [file.absolute().parent] if file.is_file() else []
