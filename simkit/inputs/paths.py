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
        with open(path, "rb", buffering=0) as file:
            return DataFile(name, os.path.splitext(path)[1].lower(), file.read())
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error}. Close it in any other program, or save it again.") from None


def locate(source: str | os.PathLike[str]) -> str:
    """The file meant. A relative path is looked for beside the caller's source file, then in the working folder."""
    # By os.path, since pathlib would take longer than all the rest of reading a file that is remembered.
    path, tried = os.path.expanduser(source), []
    for folder in (*_callers_folder(), os.getcwd()):
        if os.path.isfile(place := os.path.join(folder, path)):
            return place
        tried.append(str(Path(place).absolute()))
    raise InputError(f"{source}: there is no such file. Looked for {' and '.join(dict.fromkeys(tried))}.")


def _callers_folder() -> list[str]:
    frame = inspect.currentframe()
    while frame and str(frame.f_globals.get("__name__")).startswith("simkit.inputs."):
        frame = frame.f_back
    # A notebook's cells, and the prompt, have no file.
    file = frame.f_code.co_filename if frame else ""
    return [os.path.dirname(file)] if os.path.isfile(file) else []
