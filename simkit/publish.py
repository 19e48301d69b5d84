"""`sk.report`: run a model if need be, then hand its tables to the report."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simkit.analysis import Result
from simkit.errors import ModelError
from simkit.experiments import Experiment, experiment
from simkit.model import Model
from simkit.reporting import defaults
from simkit.reporting.report.folder import replacing
from simkit.reporting.report.index import write_index
from simkit.reporting.scenario import scenarios_of
from simkit.simulation import run

__all__ = ["report", "write_index"]

REPLICATIONS = 30


def report(
    source: Model | Mapping[Any, Model] | Result | Experiment,
    directory: str | os.PathLike[str],
    *,
    replications: int | None = None,
    seed: int | None = None,
    every: Any = None,
    by: Any = None,
    within: Any = None,
    jobs: int | None = None,
    client: Any = None,
    parameters: Mapping[Any, Mapping[str, Any]] | None = None,
    description: str | None = None,
    progress: bool | None = None,
) -> Path:
    """Write a report in `directory`, whole or not at all, and return the path of its page.

    A Model, or {label: Model} whose first is the base, is run `replications` times (30) from `seed` (0).
    `every` is by default a round interval, and `by` the attributes that have few values; `by=[]` splits nothing.
    `within` is a target wait. `parameters`, as {label: {name: value}}, and `description` are shown on the page.
    """
    from simkit.reporting.report import page

    running = {"replications": replications, "seed": seed, "jobs": jobs, "client": client}
    _check(source, running, parameters)
    directory = Path(directory).expanduser()
    with replacing(directory) as draft:
        sample = source if isinstance(source, Result) else None
        if isinstance(source, Result | Experiment):
            measured = source
        else:
            sample = run(
                source if isinstance(source, Model) else next(iter(source.values())), seed=seed or 0, progress=progress
            )
            measured = sample
        if sample is not None:
            every = defaults.interval(sample.blueprint, sample.end) if every is None else every
            by = defaults.split(sample) if by is None else by
        if isinstance(source, Model | Mapping) and (
            replications != 1 or (isinstance(source, Mapping) and len(source) > 1)
        ):
            running |= {"replications": REPLICATIONS if replications is None else replications, "seed": seed or 0}
            measured = experiment(source, **running, every=every, by=by or None, within=within, progress=progress)
        if isinstance(measured, Experiment) and by is None:
            by = measured.by
        scenarios = scenarios_of(measured, every=every, by=by, within=within)
        shown = {
            str(label): dict(values) for label, values in (parameters or getattr(measured, "parameters", {})).items()
        }
        if len(scenarios) == len(shown) == 1:
            shown = dict.fromkeys([scenarios[0].label], *shown.values())
        if isinstance(measured, Experiment) and measured is not source:
            measured.parameters = {label: shown[str(label)] for label in measured.scenarios if str(label) in shown}
        page.write(draft, measured, scenarios, sample, shown, description or "")
    return directory / page.PAGE


def _check(source: Any, running: dict[str, Any], parameters: Any) -> None:
    if isinstance(source, Result | Experiment):
        if given := [name for name, value in running.items() if value is not None]:
            raise ModelError(f"{given[0]}= is for a model that is yet to run. Leave it out, or pass the model itself.")
    else:
        models = list(source.values()) if isinstance(source, Mapping) else [source]
        if not models or not all(isinstance(model, Model) for model in models):
            call = " Call the function that builds it: sk.report(build(), ...)." if callable(source) else ""
            raise ModelError(f"sk.report takes a Model, {{label: Model}}, a result or an experiment.{call}")
    if parameters is not None and not (
        isinstance(parameters, Mapping) and all(isinstance(each, Mapping) for each in parameters.values())
    ):
        raise ModelError('parameters= takes a dict for each scenario, such as {"Base": {"booths": 3}}.')
