"""Writing the reports of model files, each in a folder of its own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from simkit import publish
from simkit.cli.model_file import ModelFile
from simkit.errors import InputError, ModelError

_SOURCE = ".simkit-source"
"""In a report's folder: the way from there to the model file that it is the report of."""


def require_own_folders(paths: Sequence[Path], out: Path, suffix: str = "") -> None:
    """Refuse a file whose report would replace that of another, from this command or from an earlier one."""
    owners: dict[str, Path] = {}
    for path in paths:
        folder = out / f"{path.stem}{suffix}"
        other = owners.setdefault(path.stem.casefold(), path)
        if other != path:
            raise InputError(f"{other} and {path} would both write {folder}. Rename one, or give each its own --out.")
        if (earlier := _source_of(folder)) and not earlier.samefile(path):
            raise InputError(
                f"{folder} holds the report of {earlier}, which {path} would replace. "
                "Rename the file, give another --out, or delete that folder."
            )


def options_for(file: ModelFile, given: dict[str, Any]) -> dict[str, Any]:
    """The file's REPORT under the command's own options, checked as far as can be before a run."""
    options = file.options | {name: value for name, value in given.items() if value is not None}
    clock = next(iter(file.scenarios.values())).model.clock
    for name in ("every", "within"):
        try:
            if name == "every" and options.get(name) == "month":
                clock.month_starts(0)
            elif options.get(name) is not None and not clock.length(options[name]) and name == "every":
                raise ModelError('it must be above 0, such as "30min".')
        except ModelError as error:
            raise ModelError(f"{'REPORT ' if given.get(name) is None else '--'}{name}: {error}") from None
    return options


def twins_of_the_base(file: ModelFile) -> list[str]:
    """The scenarios that change nothing, as happens when --set gives the base their value."""
    (_, base), *others = file.scenarios.items()
    return [label for label, scenario in others if repr(scenario.parameters) == repr(base.parameters)]


def write_report(file: ModelFile, out: Path, **options: Any) -> Path:
    """Run the file's scenarios, and replace its report."""
    models = {label: each.model for label, each in file.scenarios.items()}
    return publish.report(
        models if len(models) > 1 else next(iter(models.values())),
        out / file.path.stem,
        parameters={label: each.parameters for label, each in file.scenarios.items()},
        description=file.description,
        measures=file.measures,
        goals=file.goals,
        index="../index.html",
        **options,
    )


def listed(page: Path, file: ModelFile, out: Path) -> Path:
    """Note which file a new report is of, and bring the index up to date."""
    with suppress(ValueError, OSError):  # on Windows there is no way from one drive to another
        (page.parent / _SOURCE).write_bytes(os.fsencode(os.path.relpath(file.path.resolve(), page.parent.resolve())))
    publish.write_index(out)
    return page


def _source_of(folder: Path) -> Path | None:
    """The model file behind the report in a folder, if both are still there."""
    with suppress(OSError, ValueError):
        source = (folder / os.fsdecode((folder / _SOURCE).read_bytes())).resolve()
        return source if source.is_file() and (folder / "report.html").exists() else None
    return None
