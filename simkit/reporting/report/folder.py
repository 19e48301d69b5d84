"""A report's folder, replaced whole or not at all, and with no harm to the user's own files in it."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import re
import shutil
import unicodedata
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simkit.errors import InputError

MANIFEST = ".simkit-report.json"
"""Lists the files that simkit wrote, with their digests, and what an index says of the report."""
LOCK = ".simkit-lock"
"""Makes reports that end at the same time take turns, so that the last one stands whole."""


class FileNames:
    """Names that every file system takes, none twice, even where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, text: str) -> str:
        words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
        stem = "-".join(words)[:50].rstrip("-") or "unnamed"
        choices = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        name = next(each for each in choices if each not in self._taken)
        self._taken.add(name)
        return name


@dataclass
class Draft:
    """A report that is being written, out of sight."""

    root: Path
    about: dict[str, Any] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def read_manifest(directory: Path) -> dict[str, Any]:
    """Empty where there is none that can be read, so that every file there counts as the user's own."""
    try:
        manifest = json.loads((directory / MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    whole = isinstance(manifest, dict) and all(isinstance(manifest.get(key), dict) for key in ("files", "about"))
    return manifest if whole else {}


@contextmanager
def replacing(directory: Path) -> Iterator[Draft]:
    """A draft that becomes the report in `directory` if the block ends well, and otherwise leaves no trace."""
    from filelock import FileLock
    from xlsxwriter.exceptions import XlsxFileError

    made = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    # Not made by tempfile, whose folders are the owner's alone: on Windows, files keep such rights when they move.
    scratch = directory / f".simkit-draft-{uuid.uuid4().hex}"
    try:
        scratch.mkdir(parents=True)
        draft = Draft(scratch / "new")
        yield draft
        with FileLock(directory / LOCK):
            _publish(draft, directory, scratch / "old")
    except (OSError, InputError, XlsxFileError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__ or error.__context__
        if not isinstance(cause, OSError) or (isinstance(error, InputError) and str(scratch) not in str(error)):
            raise
        raise InputError(
            f"Cannot write a report in {directory}: {cause.strerror or cause}. "
            "Name a folder that you can write in, on a disk with room."
        ) from cause
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        _remove_if_empty(made)


def spare_name(path: Path) -> Path:
    """Where a file of the user's own goes when simkit needs its name."""
    names = (path.with_name(f"{path.stem}.yours{number or ''}{path.suffix}") for number in itertools.count())
    return next(name for name in names if not os.path.lexists(name))


def warn_of_move(path: Path, spare: Path) -> None:
    warnings.warn(f"{path} was not as simkit wrote it, so it is kept as {spare.name}.", stacklevel=2)


def _publish(draft: Draft, directory: Path, attic: Path) -> None:
    new = {path.relative_to(draft.root).as_posix(): _digest(path) for path in draft.root.rglob("*") if path.is_file()}
    draft.path(MANIFEST).write_text(json.dumps({"files": new, "about": draft.about}, indent=1), encoding="utf-8")
    listed = read_manifest(directory).get("files", {})
    inside = [name for name in listed if not Path(name).anchor and ".." not in Path(name).parts]
    ours = [name for name in inside if _digest(directory / name) == listed[name]]
    ours += [MANIFEST] * (directory / MANIFEST).exists()
    theirs = [directory / name for name in new if name not in ours and os.path.lexists(directory / name)]
    kept = [(path, spare_name(path)) for path in theirs]
    attic.mkdir()
    _move_all(
        [(directory / name, attic / str(number)) for number, name in enumerate(ours)]
        + kept
        + [(draft.root / name, directory / name) for name in (MANIFEST, *new)]
    )
    _remove_if_empty(list({(directory / name).parent for name in ours}))
    for path, spare in kept:
        warn_of_move(path, spare)


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or after an error or Ctrl-C, none."""
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            target.parent.mkdir(exist_ok=True)
            os.replace(source, target)
    except BaseException as error:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                os.replace(target, source)
        if isinstance(error, OSError):
            raise InputError(
                f"Cannot replace {error.filename}: {error.strerror}. If another program has it open, close that. "
                "The previous report is unchanged."
            ) from error
        raise


def _digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
