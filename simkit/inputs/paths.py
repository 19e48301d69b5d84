"""Finding a data file from the code that names it."""

from __future__ import annotations

import inspect
import os
from pathlib import Path
from typing import NamedTuple

from simkit.errors import InputError


class DataFile(NamedTuple):
    """A file as it was at one moment. `name` is its path as the user wrote it."""

    name: str
    suffix: str
    content: bytes


def load(source: str | os.PathLike[str]) -> DataFile:
    """Find a file and read it."""
    path, name = locate(source), os.fspath(source)
    try:
        return DataFile(name, path.suffix.lower(), path.read_bytes())
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error}. Close it in any other program, or save it again.") from None


def locate(source: str | os.PathLike[str]) -> Path:
    """The file meant. A relative path is looked for beside the caller's source file, then in the working folder."""
    path, tried = Path(source).expanduser(), []
    for folder in (*_callers_folder(), Path.cwd()):
        if (place := folder / path).is_file():
            return place
        tried.append(str(place))
    raise InputError(f"{source}: there is no such file. Looked for {' and '.join(dict.fromkeys(tried))}.")


def _callers_folder() -> list[Path]:
    frame = inspect.currentframe()
    while frame and str(frame.f_globals.get("__name__")).startswith("simkit.inputs."):
        frame = frame.f_back
    # A notebook's cells, and the prompt, have no file.
    file = Path(frame.f_code.co_filename) if frame else Path()
    return [file.absolute().parent] if file.is_file() else []
