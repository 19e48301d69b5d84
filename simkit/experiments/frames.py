"""An experiment's arrays as DataFrames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simkit.analysis.questions import column_names
from simkit.analysis.table import COUNTS, TIMES, in_order, text_column
from simkit.experiments.confidence import estimate
from simkit.experiments.sample import Sample, View

_ALWAYS = frozenset((*COUNTS, *TIMES, "oldest", "share_within"))
_TAKEN = (
    "scenario",
    "replication",
    "of",
    "name",
    "measure",
    "value",
    "start",
    "end",
    "clock",
    "mean",
    "low",
    "high",
    "n",
)


class _Cells(NamedTuple):
    """The figures of all scenarios, each scenario's sorted as its index is."""

    levels: list[pd.Index]
    names: list[str]
    codes: list[np.ndarray]
    """For each scenario, by level and cell."""
    values: list[np.ndarray]
    """For each scenario, by replication, cell and interval."""


def estimates(samples: dict[Any, Sample], view: View, by: Sequence[str], level: float) -> pd.DataFrame:
    """The mean and confidence interval of every figure in one view."""
    cells = _cells(samples, view, by)
    levels, names, codes = cells.levels, cells.names, cells.codes
    parts = [
        {name: column.ravel() for name, column in estimate(each, level)._asdict().items()} for each in cells.values
    ]
    if view.timed:
        all_edges = [sample.panels[view].edges for sample in samples.values()]
        starts = np.unique(np.concatenate([edges[:-1] for edges in all_edges]))
        levels, names = [*levels, pd.Index(starts)], [*names, "start"]
        clocks = [sample.blueprint.clock for sample in samples.values()]
        for at, (edges, clock) in enumerate(zip(all_edges, clocks, strict=True)):
            interval = np.tile(np.arange(len(edges) - 1), codes[at].shape[1])
            codes[at] = np.vstack([codes[at].repeat(len(edges) - 1, axis=1), starts.searchsorted(edges[:-1])[interval]])
            lead = {"end": edges[1:][interval]}
            if any(each.has_start for each in clocks):
                lead["clock"] = text_column(clock.labels(edges[:-1]), interval)
            parts[at] = lead | parts[at]
    table = pd.concat([pd.DataFrame(part, copy=False) for part in parts], ignore_index=True)
    table.index = pd.MultiIndex(levels=levels, codes=list(np.hstack(codes)), names=names, verify_integrity=False)
    return table


def long_table(samples: dict[Any, Sample], view: View, by: Sequence[str]) -> pd.DataFrame:
    """A row for each figure of each replication, in an overall view."""
    cells = _cells(samples, view, by)
    pairs = list(zip(cells.codes, samples.values(), strict=True))
    codes = np.hstack([np.tile(each, len(sample.replications)) for each, sample in pairs])
    index = pd.MultiIndex(levels=cells.levels, codes=list(codes), names=cells.names, verify_integrity=False)
    table = index.to_frame(index=False)
    table.insert(
        1, "replication", np.concatenate([sample.replications.repeat(each.shape[1]) for each, sample in pairs])
    )
    table["value"] = np.concatenate([each.ravel() for each in cells.values])
    return table


def _cells(samples: dict[Any, Sample], view: View, by: Sequence[str]) -> _Cells:
    by = by if view.split else ()
    found = [_figures(sample, view, len(by)) for sample in samples.values()]
    keys = [key for each, _ in found for key in each]
    measures = next(iter(samples.values())).panels[view].measures
    labels = [
        list(samples),
        [of for of in ("component", "group", "resource", "system", "custom") if any(key[0] == of for key in keys)],
        _merged(_name_lists(each for each, _ in found)),
        *(in_order({key[2 + depth]: 0 for key in keys if key[2 + depth] is not None}) for depth in range(len(by))),
        list(dict.fromkeys([*measures, *(key[-1] for key in keys)])),
    ]
    coders = [{label: code for code, label in enumerate(each)} for each in labels[1:]]
    codes, values = [], []
    for scenario, (own_keys, own_values) in enumerate(found):
        columns = zip(coders, zip(*own_keys, strict=True), strict=True)
        own = np.array([[scenario] * len(own_keys), *([code.get(x, -1) for x in column] for code, column in columns)])
        # Codes that rise down the table let pandas look up part of a key without sorting or warning.
        order = np.lexsort(own[::-1])
        codes.append(own[:, order].astype(np.int32))
        values.append(own_values[:, order])
    names = ["scenario", "of", "name", *column_names(by, _TAKEN), "measure"]
    return _Cells([pd.Index(each, tupleize_cols=False) for each in labels], names, codes, values)


def _figures(sample: Sample, view: View, depth: int) -> tuple[list[tuple[Any, ...]], np.ndarray]:
    """Keys and values, without the measures that a row does not have, such as an unlimited Queue's utilization."""
    panel = sample.panels[view]
    applies = ~np.isnan(panel.values).all(axis=(0, 2)) | [measure in _ALWAYS for measure in panel.measures]
    keys = [(*panel.rows[row], panel.measures[measure]) for row, measure in np.argwhere(applies).tolist()]
    values = panel.values.swapaxes(2, 3)[:, applies]
    if sample.custom and not view.timed:
        keys += [("custom", name, *[None] * depth, name) for name in sample.custom]
        values = np.hstack([values, np.column_stack(list(sample.custom.values()))[:, :, None]])
    return keys, values


def _name_lists(scenarios: Iterable[list[tuple[Any, ...]]]) -> Iterator[list[str]]:
    for keys in scenarios:
        for _, same_of in groupby(keys, key=lambda key: key[0]):
            yield list(dict.fromkeys(key[1] for key in same_of))


def _merged(lists: Iterable[list[str]]) -> list[str]:
    """All the names, each new one placed after the one before it in its own list, to keep the order of the flow."""
    rank: dict[str, tuple[int, int]] = {}
    for number, names in enumerate(lists):
        anchor = -1
        for name in names:
            anchor = rank.setdefault(name, (anchor if number else len(rank), len(rank)))[0]
    return sorted(rank, key=rank.__getitem__)
