"""An experiment as plain data and flat columns, and back. Saved files depend on the names used here."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit.analysis.storage import decode, encode
from simkit.blueprint import Blueprint
from simkit.experiments.sample import Panel, Sample, View

if TYPE_CHECKING:
    from simkit.experiments.outcome import Experiment

_SETTINGS = ("seed", "every", "within", "when", "precision", "precision_met", "complete", "version")


def flatten(experiment: Experiment) -> tuple[dict[str, Any], dict[str, Any]]:
    """JSON-ready data, and columns."""
    scenarios, numbers = [], []
    for label, sample in experiment.samples.items():
        panels = [
            {
                **view._asdict(),
                "rows": [list(map(encode, row)) for row in panel.rows],
                "intervals": len(panel.edges) - 1,
                "measures": panel.measures,
            }
            for view, panel in sample.panels.items()
        ]
        scenarios.append(
            {
                "label": encode(label),
                "blueprint": sample.blueprint.to_data(),
                "replications": sample.replications.tolist(),
                "custom": list(sample.custom),
                "panels": panels,
            }
        )
        numbers += [sample.ends, *sample.custom.values()]
        numbers += [array.ravel() for panel in sample.panels.values() for array in (panel.edges, panel.values)]
    parameters = [
        [encode(label), {name: encode(value) for name, value in each.items()}]
        for label, each in experiment.parameters.items()
    ]
    about = {name: getattr(experiment, name) for name in _SETTINGS}
    about |= {"by": experiment.by, "parameters": parameters, "scenarios": scenarios}
    return about, {"numbers": np.concatenate(numbers)}


def rebuild(about: dict[str, Any], columns: dict[str, Any]) -> dict[str, Any]:
    """The arguments of the Experiment that `flatten` was given."""
    numbers, taken = columns["numbers"], 0

    def take(*shape: int) -> np.ndarray:
        nonlocal taken
        first, taken = taken, taken + math.prod(shape)
        return numbers[first:taken].reshape(shape)

    samples = {}
    for scenario in about["scenarios"]:
        count = len(scenario["replications"])
        ends = take(count)
        custom = {name: take(count) for name in scenario["custom"]}
        panels = {}
        for each in scenario["panels"]:
            rows, measures = [tuple(map(decode, row)) for row in each["rows"]], tuple(each["measures"])
            edges, values = take(each["intervals"] + 1), take(count, len(rows), each["intervals"], len(measures))
            panels[View(each["timed"], each["split"])] = Panel(rows, edges, measures, values)
        blueprint, replications = Blueprint.from_data(scenario["blueprint"]), np.array(scenario["replications"])
        samples[decode(scenario["label"])] = Sample(blueprint, replications, ends, panels, custom)
    parameters = {
        decode(label): {name: decode(value) for name, value in each.items()} for label, each in about["parameters"]
    }
    settings = {name: about[name] for name in _SETTINGS}
    return settings | {"samples": samples, "by": tuple(about["by"]), "parameters": parameters}
