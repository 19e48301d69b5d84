"""Lining up the tables of replications that saw different classes, or ended at different times."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from simkit.analysis.table import ADDITIVE, COUNTS
from simkit.blueprint import Blueprint
from simkit.experiments.sample import Panel, Row, Sample, View

if TYPE_CHECKING:
    from simkit.experiments.job import Record

_ZERO_WHEN_ABSENT = frozenset((*COUNTS, *ADDITIVE))
_ZERO_WHEN_OVER = frozenset((*COUNTS, "overtime", "reneged", "lost"))


def stack(blueprint: Blueprint, records: Sequence[Record], custom: Sequence[str]) -> Sample:
    """Put one scenario's records, in the order of their replications, side by side."""
    panels: dict[View, Panel] = {}
    for view in sorted(records[0].tables):  # each unsplit view comes before its split one
        panels[view] = _stack_view(records, view, panels.get(view._replace(split=False)))
    return Sample(
        blueprint,
        replications=np.array([record.unit.replication for record in records]),
        ends=np.array([record.end for record in records], dtype=float),
        panels=panels,
        custom={name: np.array([record.custom[at] for record in records]) for at, name in enumerate(custom)},
    )


def absent(rows: Sequence[Row], whole: Panel) -> np.ndarray:
    """The values of split rows whose class never came: its counts and shares are 0, and its times are missing."""
    position = {row: at for at, row in enumerate(whole.rows)}
    values = whole.values[:, [position[row[:2]] for row in rows]]
    for at, measure in enumerate(whole.measures):
        if measure != "capacity":
            values[..., at] *= 0 if measure in _ZERO_WHEN_ABSENT else np.nan  # what the whole lacks stays missing
    return values


def _stack_view(records: Sequence[Record], view: View, whole: Panel | None) -> Panel:
    tables = [record.tables[view] for record in records]
    own_edges = [each["system"].edges for each in tables]
    edges, measures = max(own_edges, key=lambda each: (len(each), each[-1])), tables[0]["system"].measures
    layouts = dict.fromkeys((of, table.keys) for each in tables for of, table in each.items())
    rows = list(dict.fromkeys((of, *key) for of, keys in layouts for key in keys))
    position = {row: at for at, row in enumerate(rows)}
    places = {(of, keys): np.array([position[of, *key] for key in keys], dtype=int) for of, keys in layouts}

    shape = (len(records), len(rows), len(edges) - 1, len(measures))
    values = np.full(shape, np.nan) if whole is None else absent(rows, whole)
    for replication, each in zip(values, tables, strict=True):
        for of, table in each.items():
            replication[places[of, table.keys], : table.values.shape[1]] = table.values
    if view.timed:
        for replication, own in zip(values, own_edges, strict=True):
            _stay_empty(replication, own, edges, measures)
    return Panel(rows, edges, measures, values)


def _stay_empty(values: np.ndarray, own: np.ndarray, edges: np.ndarray, measures: tuple[str, ...]) -> None:
    """Carry a drained replication on, empty, from its own end to that of the longest."""
    last = len(own) - 2
    if own[-1] < edges[last + 1]:
        values[:, last, measures.index("mean_count")] *= (own[-1] - edges[last]) / (edges[last + 1] - edges[last])
        values[:, last, measures.index("min_count")] = 0
    zero = [at for at, measure in enumerate(measures) if measure in _ZERO_WHEN_OVER]
    values[:, last + 1 :, zero] = values[:, last : last + 1, zero] * 0


def subtract(sample: Sample, baseline: Sample, view: View) -> Sample:
    """`sample` minus `baseline` in one overall view, over the replications that both have.

    A class that only one of them saw counts as absent from the other. A name that the baseline lacks is missing.
    """
    shared, ours, theirs = np.intersect1d(sample.replications, baseline.replications, return_indices=True)
    panel = sample.panels[view]
    names = set(sample.panels[view._replace(split=False)].rows)
    rows = list(dict.fromkeys([*panel.rows, *(row for row in baseline.panels[view].rows if row[:2] in names)]))
    values = _values_of(rows, sample, view)[ours] - _values_of(rows, baseline, view)[theirs]
    return Sample(
        sample.blueprint,
        replications=shared,
        ends=sample.ends[ours],
        panels={view: Panel(rows, panel.edges, panel.measures, values)},
        custom={name: each[ours] - baseline.custom[name][theirs] for name, each in sample.custom.items()},
    )


def _values_of(rows: list[Row], sample: Sample, view: View) -> np.ndarray:
    panel, whole = sample.panels[view], sample.panels[view._replace(split=False)]
    position, names = {row: at for at, row in enumerate(panel.rows)}, set(whole.rows)
    values = np.full((len(panel.values), len(rows), *panel.values.shape[2:]), np.nan)
    seen = [at for at, row in enumerate(rows) if row in position]
    unseen = [at for at, row in enumerate(rows) if row not in position and row[:2] in names]
    values[:, seen] = panel.values[:, [position[rows[at]] for at in seen]]
    values[:, unseen] = absent([rows[at] for at in unseen], whole)
    return values
