"""An experiment's arrays as DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from simkit.analysis import SCOPES
from simkit.analysis.measures import COUNTS, TIMES, base_measure
from simkit.analysis.questions import column_names
from simkit.analysis.table import in_order, text_column
from simkit.experiments.comparing import figures
from simkit.experiments.sample import Panel, Row, Sample, View, measure_view

if TYPE_CHECKING:
    from simkit.experiments.outcome import Experiment

_ALWAYS = frozenset((*COUNTS, *TIMES, "oldest", "share_within"))
"""The measures that a row of stays is listed with even where no replication had a value."""
_TAKEN = (
    *("scenario", "replication", "of", "name", "measure", "value"),
    *("start", "end", "clock", "mean", "low", "high", "n", "verdict"),
)

Arrays = dict[str, np.ndarray]
Source = Callable[[Sample, View], tuple[list[Row], Arrays]]
"""Gives the rows of one table of a scenario, and columns for them whose axes are row, measure and perhaps one more."""


class _Cells(NamedTuple):
    """The figures of all scenarios, each scenario's sorted as its index is."""

    levels: list[pd.Index]
    names: list[str]
    codes: list[np.ndarray]
    """For each scenario, by level and cell."""
    columns: list[Arrays]
    """For each scenario, by cell, and by interval or replication if the table has those."""


def estimates(experiment: Experiment, view: View, level: float) -> pd.DataFrame:
    """The figures of one view, with their confidence intervals."""

    def source(sample: Sample, view: View) -> tuple[list[Row], Arrays]:
        panel = sample.panels[view]
        least, most = np.transpose([panel.limits(measure) for measure in panel.measures])
        mean, low, high, n = (each.swapaxes(1, 2) for each in panel.spread.estimate(level, least, most))
        return panel.rows, {"mean": mean, "low": low, "high": high, "n": n.astype(np.int64)}

    cells = _cells(experiment, experiment.samples, view, source)
    return _frame(_with_intervals(cells, list(experiment.samples.values()), view) if view.timed else cells)


def differences(experiment: Experiment, view: View, baseline: Any, level: float) -> pd.DataFrame:
    """Each other scenario minus the baseline in an overall view, with a verdict on each difference.

    A class that only one of them saw counts as absent from the other. A name that the baseline lacks is missing.
    """
    base = experiment.samples[baseline]

    def source(sample: Sample, view: View) -> tuple[list[Row], Arrays]:
        panel, names = sample.panels[view], sample.panels[view._replace(split=False)].position
        rows = list(dict.fromkeys([*panel.rows, *(row for row in base.panels[view].rows if row[:2] in names)]))
        ours, theirs = figures(sample, view, rows), figures(base, view, rows)
        found = []
        for measure, figure in ours.items():
            other = theirs.get(measure) or figure.of_values(
                base.replications, np.full((len(base.ends), len(rows)), np.nan)
            )
            found.append((*figure.minus(other).estimate(level), figure.verdict(other, level)))
        columns = (np.stack(each, axis=1) for each in zip(*found, strict=True))
        return rows, dict(zip(("mean", "low", "high", "n", "verdict"), columns, strict=True))

    others = {label: sample for label, sample in experiment.samples.items() if label != baseline}
    return _frame(_cells(experiment, others, view, source))


def long_table(experiment: Experiment, view: View) -> pd.DataFrame:
    """A row for each figure of each replication, in an overall view."""

    def source(sample: Sample, view: View) -> tuple[list[Row], Arrays]:
        panel = sample.panels[view]
        return panel.rows, {"value": sample.runs(view, panel.rows)[..., : len(panel.measures)].transpose(1, 2, 0)}

    cells = _cells(experiment, experiment.samples, view, source)
    pairs = list(zip(cells.codes, experiment.samples.values(), strict=True))
    codes = np.hstack([np.tile(each, len(sample.replications)) for each, sample in pairs])
    index = pd.MultiIndex(levels=cells.levels, codes=list(codes), names=cells.names, verify_integrity=False)
    table = index.to_frame(index=False)
    numbers = np.concatenate([sample.replications.repeat(each.shape[1]) for each, sample in pairs])
    table.insert(1, "replication", numbers)
    table["value"] = np.concatenate([each["value"].T.ravel() for each in cells.columns])
    return table


def _frame(cells: _Cells) -> pd.DataFrame:
    parts = [{name: each.ravel() for name, each in columns.items()} for columns in cells.columns]
    table = pd.concat([pd.DataFrame(part, copy=False) for part in parts], ignore_index=True)
    codes = list(np.hstack(cells.codes))
    table.index = pd.MultiIndex(levels=cells.levels, codes=codes, names=cells.names, verify_integrity=False)
    return table


def _with_intervals(cells: _Cells, samples: list[Sample], view: View) -> _Cells:
    starts = np.unique(np.concatenate([sample.panels[view].edges[:-1] for sample in samples]))
    all_codes, all_columns = [], []
    for sample, codes, columns in zip(samples, cells.codes, cells.columns, strict=True):
        edges = sample.panels[view].edges
        interval = np.tile(np.arange(len(edges) - 1), codes.shape[1])
        all_codes.append(np.vstack([codes.repeat(len(edges) - 1, axis=1), starts.searchsorted(edges[:-1])[interval]]))
        lead = {"end": edges[1:][interval]}
        if any(each.blueprint.clock.has_start for each in samples):
            lead["clock"] = text_column(sample.blueprint.clock.labels(edges[:-1]), interval)
        all_columns.append(lead | columns)
    return _Cells([*cells.levels, pd.Index(starts)], [*cells.names, "start"], all_codes, all_columns)


def _cells(experiment: Experiment, samples: dict[Any, Sample], view: View, source: Source) -> _Cells:
    by = experiment.by if view.split else ()
    custom = [] if view.timed else list(experiment.measures)
    found = [_figures(sample, view, source, custom, len(by)) for sample in samples.values()]
    keys = [key for each, _ in found for key in each]
    measures = next(iter(samples.values())).panels[view].measures
    scopes = {key[0] for key in keys}
    labels = [
        list(samples),
        [of for of in (*SCOPES, "custom") if of in scopes],
        _merged(_name_lists(each for each, _ in found)),
        *(in_order({key[2 + depth]: 0 for key in keys if key[2 + depth] is not None}) for depth in range(len(by))),
        list(dict.fromkeys([*measures, *(key[-1] for key in keys)])),
    ]
    coders = [{label: code for code, label in enumerate(each)} for each in labels[1:]]
    codes, all_columns = [], []
    for scenario, (own_keys, columns) in enumerate(found):
        levels = zip(coders, zip(*own_keys, strict=True), strict=True)
        own = np.array([[scenario] * len(own_keys), *([code.get(x, -1) for x in level] for code, level in levels)])
        # Codes that rise down the table let pandas look up part of a key without sorting or warning.
        order = np.lexsort(own[::-1])
        codes.append(own[:, order].astype(np.int32))
        all_columns.append({name: column[order] for name, column in columns.items()})
    names = ["scenario", "of", "name", *column_names(by, _TAKEN), "measure"]
    return _Cells([pd.Index(each, tupleize_cols=False) for each in labels], names, codes, all_columns)


def _figures(
    sample: Sample, view: View, source: Source, custom: Sequence[str], depth: int
) -> tuple[list[tuple[Any, ...]], Arrays]:
    """Keys and columns, without the measures that a row does not have, such as an unlimited Queue's utilization."""
    rows, columns = source(sample, view)
    measures = sample.panels[view].measures
    applies = _applies(sample.panels[view._replace(split=False)], rows)
    keys = [(*rows[row], measures[measure]) for row, measure in np.argwhere(applies).tolist()]
    keys += [("custom", name, *[None] * depth, name) for name in custom]
    own = [source(sample, measure_view(name))[1] for name in custom]
    return keys, {
        name: np.concatenate([column[applies], *(each[name][:1, 0] for each in own)])
        for name, column in columns.items()
    }


def _applies(whole: Panel, rows: list[Row]) -> np.ndarray:
    """Which measures each row has: those that its name ever had a value for."""
    always = np.outer([row[0] != "stock" for row in rows], [base_measure(each) in _ALWAYS for each in whole.measures])
    return whole.spread.n[[whole.position[row[:2]] for row in rows]].any(axis=1) | always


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
