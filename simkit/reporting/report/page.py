"""Puts a report together, and writes its files into a draft."""

from __future__ import annotations

import datetime as dt
import platform
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import metadata
from typing import Any

import matplotlib.style

from simkit import wording
from simkit.analysis import Result
from simkit.experiments import Experiment
from simkit.reporting.diagram import diagram, diagram_size
from simkit.reporting.player import animate
from simkit.reporting.report import exports, files, findings, headline, totals, verdicts
from simkit.reporting.report.charts import Gallery
from simkit.reporting.report.comparison import Comparison
from simkit.reporting.report.findings import Finding
from simkit.reporting.report.folder import Draft
from simkit.reporting.report.html import render
from simkit.reporting.report.lead import Lead
from simkit.reporting.report.sections import Sections
from simkit.reporting.report.together import together
from simkit.reporting.scenario import Scenario, scenarios_of
from simkit.version import __version__

PAGE = "report.html"
WORKBOOK = "report.xlsx"
RESULTS = "results.parquet"

_DIAGRAMS = {"diagram": 1100, "diagram narrow": 360}
"""How wide the flow may run before it goes on in a new row, for a screen or paper and for a phone."""
_LIBRARIES = {"SimPy": "simpy", "NumPy": "numpy", "pandas": "pandas", "SciPy": "scipy"}


def write(
    draft: Draft,
    source: Result | Experiment,
    scenarios: Sequence[Scenario],
    sample: Result | None,
    parameters: Mapping[str, dict[str, Any]],
    description: str,
    lead: Lead | None = None,
    index: str | None = None,
) -> None:
    """`scenarios` are those of `source`, the base first. `sample` is one run of the base, for what needs a log.

    `index` is the address of a page that lists this report.
    """
    shown, gallery = [*map(together, scenarios)], Gallery()
    base, figures = shown[0], headline.headlines(shown)
    goals = verdicts.Goals(source.targets if isinstance(source, Experiment) else [], shown)
    opening, rest, best = _findings(source, shown, figures, goals, lead)
    comparison = Comparison(shown, figures, goals, parameters, gallery)
    timed = base if base.every is not None else together(scenarios_of(sample, by=base.by)[0]) if sample else None
    # The user's fonts may have letters that the default lacks; their other settings would spoil the page.
    fonts = {name: matplotlib.rcParams[name] for name in ("font.family", "font.sans-serif")}
    with matplotlib.style.context(["default", fonts]):
        parts = {
            "lead": lead and lead.shown(gallery),
            "diagrams": [
                gallery.fill(name, partial(diagram, base.blueprint, width=width), diagram_size(base.blueprint, width))
                for name, width in _DIAGRAMS.items()
            ],
            "sections": comparison.all() + Sections(base, timed, sample, source, gallery).all(),
        }
    facts = _facts(source, scenarios, parameters)
    draft.about = {
        "title": base.blueprint.name,
        "description": description,
        "scope": _scope(scenarios),
        "written": facts[-1][1],
        "base": base.label if len(shown) > 1 else "",
        "tiles": [_tile(figure, base) for figure in comparison.leading()],
        "findings": [each._asdict() for each in (*opening, *(each for each in rest if each.warning))],
    }
    page = render(
        "report.html",
        about=draft.about,
        **parts,
        opening=opening,
        rest=rest,
        scoreboard=comparison.scoreboard(best) if len(shown) > 1 else None,
        replications=base.replications,
        player=None if sample is None else animate(sample).html,
        facts=facts,
        index=index,
    )
    draft.path(PAGE).write_text(page, encoding="utf-8")
    tables = [*([lead.export()] if lead else []), exports.headlines(shown, figures), *exports.exports(scenarios)]
    said = [(each.topic, each.text) for each in (*opening, *rest)]
    _write_files(draft, gallery, tables, [("Model", base.blueprint.name), *said, *facts])
    source.save(draft.path(RESULTS))


def _findings(
    source: Result | Experiment,
    scenarios: Sequence[Scenario],
    figures: Sequence[headline.Headline],
    goals: verdicts.Goals,
    lead: Lead | None,
) -> tuple[list[Finding], list[Finding], list[Scenario]]:
    """The sentences that open the page, those that follow its figures, and the best scenarios."""
    opening, best, found = [], [], findings.findings(scenarios[0])  # type: ignore[var-annotated]
    aims = [goals.finding(scenarios, goal) for goal in range(len(goals.targets))]
    if isinstance(source, Experiment) and not source.complete:
        opening.append(Finding("Incomplete", "The experiment was stopped before all its runs were done.", True))
    if lead is not None:
        return [*opening, Finding("Answer", lead.text)], [*aims, *found], best
    if len(scenarios) > 1:
        answer, best = verdicts.best(scenarios, figures, goals)
        opening.append(answer)
    opening += aims + [each for each in found if each.topic in findings.TROUBLE]
    return opening, [each for each in found if each not in opening], best


def _write_files(draft: Draft, gallery: Gallery, tables: list[files.Export], facts: list[tuple[str, str]]) -> None:
    numbers = [chart.numbers for chart in gallery.charts if chart.numbers is not None]
    for chart in gallery.charts:
        draft.path(f"plots/{chart.name}.png").write_bytes(chart.png)
    for folder, written in (("plots", numbers), ("tables", tables)):
        for table in written:
            draft.path(f"{folder}/{table.name}.csv").write_bytes(table.csv)
    files.write_workbook(tables, numbers, facts, draft.path(WORKBOOK))


def _tile(figure: headline.Headline, scenario: Scenario) -> dict[str, str]:
    mean, low, high, n = map(float, figure.of(scenario))
    written = wording.notation(figure.unit, mean, scenario.clock, high - low)
    notes = [f"95% interval: {span}" if (span := written.span(low, high)) else "in every run" * (low == high)]
    if n < scenario.replications and figure.figure(scenario).weights is None:
        notes.append(f"a value in {n:,.0f} of {scenario.replications:,} runs")
    return {"label": figure.label, "value": written.full(mean), "interval": "; ".join(filter(None, notes))}


def _scope(scenarios: Sequence[Scenario]) -> str:
    """What was simulated, in a line."""
    base = scenarios[0]
    blueprint, clock = base.blueprint, base.clock
    runs = "One simulated run" if base.replications == 1 else f"{base.replications:,} simulated runs"
    text = f"{runs} of {wording.length(blueprint.duration, clock)}"
    if clock.has_start:
        text += f" from {clock.label(0)}"
    if blueprint.warmup:
        text += f", the first {wording.length(blueprint.warmup, clock)} left out as warm-up"
    # A snapshot, or the result of a deadlock, ends before the model says.
    if base.ends.max() < blueprint.duration or (blueprint.drain and totals.unfinished(base).any()):
        text += f", stopped after {wording.length(base.ends.max(), clock)}"
    elif blueprint.drain:
        text += ", continued until empty"
    return text + (f", for each of {len(scenarios)} scenarios." if len(scenarios) > 1 else ".")


def _facts(
    source: Result | Experiment, scenarios: Sequence[Scenario], parameters: Mapping[str, dict[str, Any]]
) -> list[tuple[str, str]]:
    base = scenarios[0]
    seed = str(source.seed) + (f", replication {source.replication}" if isinstance(source, Result) else "")
    facts = [("Runs", _scope(scenarios)), ("Seed", seed), ("Time unit", base.clock.unit_name)]
    if base.every is not None:
        moment = "begins" if isinstance(source, Experiment) and source.when == "entered" else "ends"
        length = "A month" if isinstance(base.every, str) else wording.length(base.every, base.clock)
        facts.append(("Periods", f"{length} each. The time of a stay counts in the period in which it {moment}."))
    if base.by:
        facts.append(("Types are by", wording.listing(base.by, 12)))
    for scenario in scenarios:
        if settings := verdicts.settings(parameters.get(scenario.label, {}), {}):
            facts.append(("Parameters" + f" of {scenario.label}" * (len(scenarios) > 1), settings))
    versions = {"simkit": getattr(source, "version", __version__), "Python": platform.python_version()}
    versions |= {name: metadata.version(package) for name, package in _LIBRARIES.items()}
    return [
        *facts,
        ("Versions", ", ".join(f"{name} {version}" for name, version in versions.items())),
        ("Written", f"{dt.datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"),
    ]
