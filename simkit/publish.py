"""`sk.report`: run a model if need be, then hand its tables to the report."""

from __future__ import annotations

import dataclasses
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simkit.analysis import Result
from simkit.analysis.encoding import decode, encode
from simkit.decisions import Answer
from simkit.errors import ModelError, RunError
from simkit.experiments import Experiment, Goal
from simkit.experiments.runner import Runner, locate
from simkit.experiments.running import Measures, check_size
from simkit.model import Model
from simkit.reporting import defaults
from simkit.reporting.report.folder import replacing
from simkit.reporting.report.index import write_index
from simkit.reporting.scenario import scenarios_of, split_names
from simkit.simulation import Simulation, run

__all__ = ["report", "write_index"]

REPLICATIONS = 30


def report(
    source: Model | Mapping[Any, Model] | Result | Experiment | Answer,
    directory: str | os.PathLike[str],
    *,
    replications: int | None = None,
    seed: int | None = None,
    every: Any = None,
    by: Any = None,
    within: Any = None,
    measures: Measures | None = None,
    goals: Goal | Sequence[Goal] | None = None,
    jobs: int | None = None,
    client: Any = None,
    parameters: Mapping[Any, Mapping[str, Any]] | None = None,
    description: str | None = None,
    progress: bool | None = None,
    index: str | None = None,
) -> Path:
    """Write a report in `directory`, whole or not at all, and return the path of its page.

    A Model, or {label: Model} whose first is the base, is run `replications` times (30) from `seed` (0).
    The report of what a search found, such as `sk.optimize`, leads with its answer.
    `every` is by default a round interval, and `by` the attributes that have few values; `by=[]` splits nothing.
    `within` is a target wait. `measures` and `goals` are as for `sk.experiment`.
    `parameters`, as {label: {name: value}}, and `description` are shown on the page.
    `index` is the address of a page to link back to, such as "../index.html".
    """
    from simkit.reporting.report import page
    from simkit.reporting.report.lead import Lead

    lead = None
    if isinstance(source, Answer):
        lead, source = Lead(source.answer, source.plot, source.brief(), source.table), _runs_behind(source)
    running: dict[str, Any] = {"replications": replications, "seed": seed, "jobs": jobs, "client": client}
    running |= {"measures": measures, "goals": goals}
    _check(source, running, parameters)
    by = None if by is None else split_names(by)
    directory = Path(directory).expanduser()
    with replacing(directory) as draft:
        if replications == 1 and isinstance(source, Mapping) and len(source) == 1:
            (source,) = source.values()
        sample = _one_run(source, seed or 0, progress)
        if isinstance(source, Experiment):
            by = source.by if by is None else by
        elif sample is not None:
            every = defaults.interval(sample.blueprint, sample.end) if every is None else every
            by = _in_every_model(defaults.split(sample), source) if by is None else by
        measured: Any = source
        if isinstance(source, Model) and replications == 1 and not (measures or goals):
            measured = sample
        elif isinstance(source, Model | Mapping):
            measured = _replicated(source, **running, every=every, by=by or None, within=within, progress=progress)
        scenarios = scenarios_of(measured, every=every, by=by, within=within)
        shown = _by_label(parameters or getattr(measured, "parameters", {}), [each.label for each in scenarios])
        if isinstance(measured, Experiment):
            with warnings.catch_warnings(action="ignore"):  # a parameter such as a Schedule is only there to be read
                saved = {each: decode(encode(shown[str(each)])) for each in measured.scenarios if str(each) in shown}
            measured = dataclasses.replace(measured, parameters=saved)
        page.write(draft, measured, scenarios, sample, shown, description or "", lead, index)
    return directory / page.PAGE


def _replicated(models: Any, replications: int | None, seed: int | None, **options: Any) -> Experiment:
    """As `sk.experiment`, but with no more of a large family's members than a report shows."""
    check_size(replications := REPLICATIONS if replications is None else replications)
    title = models.name if isinstance(models, Model) else "Experiment"
    with Runner(seed or 0, title=title, brief=True, **options) as runner:
        runner.add(models)
        runner.extend(dict.fromkeys(runner.labels, replications))
    return runner.experiment()


def _runs_behind(found: Answer) -> Experiment:
    """The experiment of an answer, with the chosen scenario first."""
    if found.experiment is None:
        raise ModelError(f"This answer has no final runs to report on. {found.answer}")
    samples = found.experiment.samples
    first = {found.chosen: samples[found.chosen]} if found.chosen in samples else {}
    return dataclasses.replace(found.experiment, samples=first | samples)


def _one_run(source: Any, seed: int, progress: bool | None) -> Result | None:
    """The first replication of the base, with its log. An experiment read from a file has no model to run."""
    if isinstance(source, Result):
        return source
    if isinstance(source, Experiment):
        return source.first_run(progress=progress) if source.scenarios[0] in source.models else None
    label, model = (source.name, source) if isinstance(source, Model) else next(iter(source.items()))
    try:
        return run(model, seed=seed, progress=progress)
    except RunError as error:
        locate(error, label, seed, replication=0)
        raise


def _in_every_model(attributes: tuple[str, ...], source: Any) -> tuple[str, ...]:
    """Those of the base's attributes that the other scenarios have too."""
    for model in list(source.values())[1:] if attributes and isinstance(source, Mapping) else ():
        declared = Simulation(model).result().attributes
        attributes = tuple(name for name in attributes if name in declared)
    return attributes


def _by_label(parameters: Mapping[Any, Mapping[str, Any]], labels: list[str]) -> dict[str, dict[str, Any]]:
    if len(parameters) == len(labels) == 1:  # a lone model was never given a label
        return {labels[0]: dict(*parameters.values())}
    return {str(label): dict(values) for label, values in parameters.items()}


def _check(source: Any, running: dict[str, Any], parameters: Any) -> None:
    if isinstance(source, Result | Experiment):
        if given := [name for name, value in running.items() if value is not None]:
            raise ModelError(f"{given[0]}= is for a model that is yet to run. Leave it out, or pass the model itself.")
    else:
        models = list(source.values()) if isinstance(source, Mapping) else [source]
        if not models or not all(isinstance(model, Model) for model in models):
            call = " Call the function that builds it: sk.report(build(), ...)." if callable(source) else ""
            raise ModelError(f"sk.report takes a Model, {{label: Model}}, a result, an experiment or an answer.{call}")
    if parameters is not None and not (
        isinstance(parameters, Mapping) and all(isinstance(each, Mapping) for each in parameters.values())
    ):
        raise ModelError('parameters= takes a dict for each scenario, such as {"Base": {"booths": 3}}.')
