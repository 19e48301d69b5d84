"""An experiment as plain data and flat columns, and back. Saved files depend on the names used here."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit.analysis.measures import Description
from simkit.analysis.storage import Saved, decode, encode
from simkit.blueprint import Blueprint
from simkit.experiments.confidence import Spread, spread
from simkit.experiments.judging import Target
from simkit.experiments.pooling import RANGE_RUNS
from simkit.experiments.sample import Block, Panel, Sample, View, measure_view

if TYPE_CHECKING:
    from simkit.experiments.outcome import Experiment

_SETTINGS = ("seed", "every", "when", "precision", "precision_met", "complete", "version")
_OPTIONAL = ("single", "pulls", "so_far", "unfinished")


def flatten(experiment: Experiment) -> tuple[dict[str, Any], dict[str, Any]]:
    """JSON-ready data, and columns. Each column holds the arrays of that name, one after another."""
    columns: dict[str, list[np.ndarray]] = defaultdict(list)

    def put(**arrays: np.ndarray) -> dict[str, tuple[int, ...]]:
        for name, array in arrays.items():
            columns[name].append(np.moveaxis(array, -1, 0).ravel())  # one measure's figures are alike, and pack well
        return {name: array.shape for name, array in arrays.items()}

    def of_panel(view: View, panel: Panel) -> dict[str, Any]:
        mean, below, above, n = panel.spread
        arrays = {name: array for name in _OPTIONAL if (array := getattr(panel, name)) is not None}
        arrays["runs"] = np.frombuffer(b"".join(block.packed for block in panel.blocks), dtype=np.uint8)
        return {
            **view._asdict(),
            "rows": [list(map(encode, row)) for row in panel.rows],
            "measures": panel.measures,
            "pooled": panel.pooled,
            "bounded": panel.bounded,
            "blocks": [(block.replications, block.rows, len(block.packed)) for block in panel.blocks],
            "arrays": put(
                edges=panel.edges, mean=mean, below=below, above=np.where(above == below, np.nan, above), n=n, **arrays
            ),
        }

    about = {name: getattr(experiment, name) for name in (*_SETTINGS, "by", "within")}
    about["measures"] = {name: each._asdict() for name, each in experiment.measures.items()}
    about["goals"] = [each._asdict() | {"measure": each.measure._asdict()} for each in experiment.targets]
    about["parameters"] = [
        [encode(label), {name: encode(value) for name, value in each.items()}]
        for label, each in experiment.parameters.items()
    ]
    about["scenarios"] = [
        {
            "label": encode(label),
            "blueprint": sample.blueprint.to_data(),
            "arrays": put(replications=sample.replications, ends=sample.ends),
            "panels": [of_panel(view, panel) for view, panel in sample.panels.items()],
        }
        for label, sample in experiment.samples.items()
    ]
    return about, {name: np.concatenate(arrays) for name, arrays in columns.items()}


class _Columns:
    """Gives back the arrays of a file in the order in which they were written."""

    def __init__(self, columns: dict[str, Any]) -> None:
        self._rest = dict(columns)

    def take(self, name: str, *shape: int) -> np.ndarray:
        array, self._rest[name] = np.split(self._rest[name], [math.prod(shape)])
        return array.reshape(shape)

    def named(self, shapes: dict[str, list[int]]) -> dict[str, np.ndarray]:
        return {name: np.moveaxis(self.take(name, shape[-1], *shape[:-1]), 0, -1) for name, shape in shapes.items()}


def rebuild(saved: Saved) -> dict[str, Any]:
    """The arguments of the Experiment that was saved."""
    about, columns = saved.about, _Columns(saved.columns)
    read = _sample_of_format_1 if saved.format == 1 else _sample
    settings = {name: about[name] for name in _SETTINGS}
    settings["samples"] = {decode(each["label"]): read(each, columns) for each in about["scenarios"]}
    settings["parameters"] = {
        decode(label): {name: decode(value) for name, value in each.items()} for label, each in about["parameters"]
    }
    if saved.format == 1:
        settings["measures"] = {name: Description(name) for name in about["scenarios"][0]["custom"]}
    else:
        settings["measures"] = {name: Description(**each) for name, each in about["measures"].items()}
        settings["targets"] = [
            Target(**each | {"measure": Description(**each["measure"]), "by": tuple(each["by"])})
            for each in about["goals"]
        ]
    within = about["within"]
    return settings | {"by": tuple(about["by"]), "within": tuple(within) if isinstance(within, list) else within}


def _sample(scenario: dict[str, Any], columns: _Columns) -> Sample:
    own, panels = columns.named(scenario["arrays"]), {}
    for each in scenario["panels"]:
        arrays = columns.named(each["arrays"])
        runs = _Columns({"runs": arrays["runs"]})
        mean, below, above, n = (arrays[name] for name in Spread._fields)
        panels[View(each["timed"], each["split"], each["subject"])] = Panel(
            [tuple(map(decode, row)) for row in each["rows"]],
            arrays["edges"],
            tuple(each["measures"]),
            Spread(mean, below, np.where(np.isnan(above), below, above), n),
            tuple(each["pooled"]),
            each["bounded"],
            [Block(count, rows, runs.take("runs", size).tobytes()) for count, rows, size in each["blocks"]],
            **{name: arrays.get(name) for name in _OPTIONAL},
        )
    return Sample(Blueprint.from_data(scenario["blueprint"]), own["replications"], own["ends"], panels)


def _sample_of_format_1(scenario: dict[str, Any], columns: _Columns) -> Sample:
    """Format 1 has every table of every replication, and no stays. Its figures are the means of those tables."""
    count = len(scenario["replications"])
    ends, panels = columns.take("numbers", count), {}

    def panel(view: View, rows: list[Any], edges: np.ndarray, measures: tuple[str, ...]) -> Panel:
        values = columns.take("numbers", count, len(rows), len(edges) - 1, len(measures))
        first = values[:RANGE_RUNS]
        single = np.stack([np.fmin.reduce(first), np.fmax.reduce(first)]) if view.timed and not view.split else None
        blocks = [] if view.timed else [Block.of(values[:, :, 0])]
        return Panel(rows, edges, measures, spread(values), bounded=False, blocks=blocks, single=single)

    for view in map(measure_view, scenario["custom"]):
        panels[view] = panel(view, [("custom", "")], np.zeros(2), ("value",))
    for each in scenario["panels"]:
        view, rows = View(each["timed"], each["split"]), [tuple(map(decode, row)) for row in each["rows"]]
        panels[view] = panel(view, rows, columns.take("numbers", each["intervals"] + 1), tuple(each["measures"]))
    return Sample(Blueprint.from_data(scenario["blueprint"]), np.array(scenario["replications"]), ends, panels)
