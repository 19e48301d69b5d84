"""Making scenarios from parameters, and checking that they can be compared."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.notation import is_number
from simkit.errors import ModelError, refuse
from simkit.model import Model


class Scenarios(dict[str, Model]):
    """Models by label, with the `parameters` that each was built from."""

    parameters: dict[str, dict[str, Any]]


def grid(build: Callable[..., Model], /, **parameters: Any) -> Scenarios:
    """`build` for every combination of the parameters' values, labelled like "booths=3, lanes=2".

    A parameter with one plain value is passed to every scenario, and left out of the labels.
    """
    varied = {name: _plain(values) for name, values in parameters.items() if _is_several(values)}
    if not varied or not all(varied.values()):
        raise ModelError("sk.grid needs a list of values to try, and none empty: sk.grid(build, booths=[2, 3, 4]).")
    scenarios = Scenarios()
    scenarios.parameters = {}
    for values in itertools.product(*varied.values()):
        chosen = dict(zip(varied, values, strict=True))
        label = ", ".join(f"{name}={value}" for name, value in chosen.items())
        if label in scenarios:
            raise ModelError(f"Two scenarios would both be called {label!r}. Give each value once.")
        scenarios.parameters[label] = parameters | chosen
        scenarios[label] = built(build, parameters | chosen, label)
    return scenarios


def _is_several(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | pd.DataFrame)


def _plain(values: Iterable[Any]) -> list[Any]:
    return [value.item() if isinstance(value, np.integer | np.floating) else value for value in values]


def check_parameters(build: Any, parameters: dict[str, Any], label: str) -> None:
    """Refuse a `build` that cannot be called with these parameters, which `label` names."""
    if not callable(build):
        raise ModelError(f"Give the function that builds the model, not a {type(build).__name__}: build, not build().")
    signature = inspect.signature(build)
    try:
        signature.bind(**parameters)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise ModelError(f"The model cannot be built for {label}: {error}. Its parameters are: {known}.") from None


def built(build: Callable[..., Model], parameters: dict[str, Any], label: str) -> Model:
    """The model for these parameters. What is wrong with them is reported under `label`."""
    check_parameters(build, parameters, label)
    try:
        return build(**parameters)
    except ModelError as error:
        raise ModelError(f"Scenario {label!r}: {error}") from error


def checked(models: Any) -> dict[Any, Model]:
    """Sound models by label, from one model or a mapping."""
    if isinstance(models, Model):
        models.check()
        return {models.name: models}
    if not isinstance(models, Mapping) or not models:
        given = "a function: call it, or use sk.grid" if callable(models) else repr(models)
        raise ModelError(f'An experiment needs a Model, or a dict such as {{"Now": build()}}. It was given {given}.')
    problems = []
    for label, model in models.items():
        if not (isinstance(label, str) or (is_number(label) and label == label)):
            problems.append(f"The label {label!r} must be text or a number.")
        elif not isinstance(model, Model):
            problems.append(f"Scenario {label!r} is a {type(model).__name__}. It must be a Model, as build() returns.")
        else:
            try:
                model.check()
            except ModelError as error:
                problems.append(f"Scenario {label!r}: {error}")
    refuse("The experiment", problems)
    same_unit({label: model.blueprint.clock.unit for label, model in models.items()})
    return dict(models)


def same_unit(units: dict[Any, str]) -> None:
    """Refuse scenarios whose times would share a column and mean different things."""
    examples = {unit: label for label, unit in units.items()}
    if len(examples) > 1:
        listed = " and ".join(f"{label!r} in {unit}" for unit, label in examples.items())
        raise ModelError(f"The scenarios count time in different units: {listed}. Give them all the same time_unit.")
