"""Running the search that a model file asks for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from simkit.cli.model_file import ModelFile
from simkit.decisions import Optimum, optimize
from simkit.errors import ModelError
from simkit.values.base import brief

SUFFIX = "-search"
"""Ends the name of the folder of a search's report, so that it stands beside the report of the same file."""
_KEYS = ("space", "minimize", "maximize", "goals", "where", "max_runs", "seed")
_EXAMPLE = '{"space": {"agents": range(1, 20)}, "minimize": "Cost"}'


def search(file: ModelFile, **given: Any) -> Optimum:
    """Search as the file's OPTIMIZE says, under the command's own options. What --set names is held fixed."""
    asked = file.search
    if asked is None:
        raise ModelError(f"{file.path} does not say what to search for. Add OPTIMIZE = {_EXAMPLE}.")
    if not (isinstance(asked, Mapping) and isinstance(asked.get("space"), Mapping) and set(asked) <= set(_KEYS)):
        raise ModelError(
            f"OPTIMIZE in {file.path} is {brief(asked)}. It must be a dict such as {_EXAMPLE}, whose keys are among "
            f"{', '.join(_KEYS)}."
        )
    options = {name: value for name, value in file.options.items() if name != "replications"}
    options |= {"goals": file.goals, "measures": file.measures, **asked}
    options |= {name: value for name, value in given.items() if value is not None}
    space = {name: [file.fixed[name]] if name in file.fixed else each for name, each in options.pop("space").items()}
    return optimize(partial(file.build, **file.fixed), space, **options)
