"""How an experiment shows itself in a terminal and in a notebook."""

from __future__ import annotations

import math
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from simkit.experiments.outcome import Experiment

_HEADLINES = ("left", "remaining", "lost", "mean_time", "p90_time", "share_within", "utilization")
_MOST_ROWS = 60


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def describe(experiment: Experiment) -> str:
    """A few sentences on what was run."""
    counts = [len(sample.replications) for sample in experiment.samples.values()]
    text = ("" if min(counts) == max(counts) else f"{min(counts):,} to ") + counted(max(counts), "replication")
    text += f" of {experiment.scenarios[0]}" if len(counts) == 1 else f" of each of {len(counts)} scenarios"
    text += f", seed {experiment.seed}. Times are in {experiment.blueprint.clock.unit_name}. "
    text += (
        "After ± is the reach of the 95% confidence interval."
        if max(counts) > 1
        else "One replication gives no interval."
    )
    if not experiment.complete:
        text += " The experiment was cut short."
    if experiment.precision_met is False:
        text += f" The precision of {experiment.precision:g} was not reached."
    return text


def headlines(experiment: Experiment) -> pd.DataFrame:
    """The main figures of the system, each group and each resource as text, with the scenarios next to each other."""
    figures = experiment.summary(split=False).reset_index()
    cells: dict[tuple[str, str], dict[object, dict[str, str]]] = {}
    for of in ("system", "group", "resource", "custom"):
        shown = figures[(figures["of"] == of) & (figures["measure"].isin(_HEADLINES) | (of == "custom"))]
        for row in shown[shown["n"] > 0].itertuples():
            # The user's own measures are about the whole run.
            key, column = ((of, row.name), row.measure) if of != "custom" else (("system", "System"), f"{row.name} ")
            fewer = f" (n={row.n})" if row.n < len(experiment.samples[row.scenario].replications) else ""
            text = plus_minus(row.mean, max(row.high - row.mean, row.mean - row.low)) + fewer
            cells.setdefault(key, {}).setdefault(row.scenario, {})[column] = text
    index = [(name, scenario) for (_, name), each in cells.items() for scenario in each]
    rows = [row for each in cells.values() for row in each.values()]
    table = pd.DataFrame(rows, index=pd.MultiIndex.from_tuples(index, names=["name", "scenario"]))
    table = table[
        [*(each for each in _HEADLINES if each in table), *(each for each in table if each not in _HEADLINES)]
    ]
    return table.fillna("").droplevel("scenario") if len(experiment.samples) == 1 else table.fillna("")


def plus_minus(mean: float, half: float) -> str:
    """A mean with no more digits than its uncertainty allows."""
    if not half > abs(mean) * 1e-9:
        return f"{mean:,.0f}" if abs(mean) >= 1000 else f"{mean:.4g}"
    digits = max(0, 1 - math.floor(math.log10(half)))
    return f"{mean:,.{digits}f} ± {half:,.{digits}f}"


def as_text(caption: str, table: pd.DataFrame) -> str:
    return f"{caption}\n{table.to_string(max_rows=_MOST_ROWS)}"


def as_html(caption: str, table: pd.DataFrame) -> str:
    # The classes keep a notebook from reading text between two $ as mathematics.
    body = table.to_html(max_rows=_MOST_ROWS, border=0, escape=True)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{escape(caption)}</p>{body}</div>'
