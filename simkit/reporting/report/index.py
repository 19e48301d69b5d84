"""A page that links to every report in a folder."""

from __future__ import annotations

import os
import uuid
from pathlib import Path
from urllib.parse import quote

from simkit.errors import InputError
from simkit.reporting.report import folder as folders

_MARK = b'<meta name="generator" content="simkit">'


def write_index(folder: str | os.PathLike[str]) -> Path:
    """Write `index.html` for the reports in the folders just inside `folder`, and return its path."""
    from simkit.reporting.report.html import render

    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder} to write an index of. Write a report in it first.")
    reports = [
        {**about, "folder": page.parent.name, "link": f"{quote(page.parent.name)}/{page.name}"}
        for page in sorted(folder.glob("*/report.html"))
        if (about := folders.read_manifest(page.parent).get("about"))
    ]
    index, draft = folder / "index.html", folder / f".simkit-draft-{uuid.uuid4().hex}.html"
    try:
        draft.write_text(render("index.html", reports=reports), encoding="utf-8")
        if index.exists() and not (index.is_file() and _MARK in index.read_bytes()):
            folders.warn_of_move(index, index.rename(folders.spare_name(index)))
        draft.replace(index)
    except OSError as error:
        raise InputError(f"Cannot write {index}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
    return index
