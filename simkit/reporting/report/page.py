"""Puts a report together, and writes its files into a draft."""

from __future__ import annotations

import datetime as dt
import platform
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import metadata
from typing import Any

import matplotlib.style
import numpy as np

from simkit.analysis import Result
from simkit.experiments import Experiment
from simkit.reporting import wording
from simkit.reporting.diagram import diagram, diagram_size
from simkit.reporting.player import animate
from simkit.reporting.report import exports, findings, headline, sections
from simkit.reporting.report.charts import Gallery
from simkit.reporting.report.folder import Draft
from simkit.reporting.report.html import render
from simkit.reporting.report.lead import Lead
from simkit.reporting.scenario import SYSTEM, Scenario, scenarios_of
from simkit.version import __version__

PAGE = "report.html"
WORKBOOK = "report.xlsx"
RESULTS = "results.parquet"

_LIBRARIES = {"SimPy": "simpy", "NumPy": "numpy", "pandas": "pandas", "SciPy": "scipy"}


def write(
    draft: Draft,
    source: Result | Experiment,
    scenarios: Sequence[Scenario],
    sample: Result | None,
    parameters: Mapping[str, dict[str, Any]],
    description: str,
    lead: Lead | None = None,
) -> None:
    """`scenarios` are those of `source`, the base first. `sample` is one run of the base, for what needs a log."""
    base, gallery = scenarios[0], Gallery()
    blueprint, figures, found = base.blueprint, headline.headlines(scenarios), findings.findings(base)
    if isinstance(source, Experiment) and not source.complete:
        found.insert(
            0, findings.Finding("Incomplete", "The experiment was stopped before all its runs were done.", True)
        )
    others = [_against(each, base, figures, parameters) for each in scenarios[1:]]
    facts = _facts(source, scenarios, parameters)
    timed = base if base.every is not None else None if sample is None else scenarios_of(sample, by=base.by)[0]
    # The user's fonts may have letters that the default lacks; their other settings would spoil the page.
    fonts = {name: matplotlib.rcParams[name] for name in ("font.family", "font.sans-serif")}
    with matplotlib.style.context(["default", fonts]):
        pictures = {
            "lead": lead and lead.shown(gallery),
            "diagram": gallery.fill("diagram", partial(diagram, blueprint), diagram_size(blueprint)),
            "comparison": sections.comparison_charts(scenarios, figures, gallery) if others else [],
            "capacity": sections.capacity(base, gallery),
            "resources": sections.resources(base, gallery),
            "service": sections.service(base, gallery),
            "system": sections.system(base, timed, sample, gallery),
            "groups": sections.groups(base, timed, gallery),
        }
    about: dict[str, Any] = {
        "title": blueprint.name,
        "description": description,
        "scope": _scope(scenarios),
        "tiles": [_tile(figure, base) for figure in figures],
        "findings": [finding._asdict() for finding in found],
    }
    player = None if sample is None else animate(sample).html
    page = render("report.html", **about, **pictures, base=base, others=others, player=player, facts=facts)
    draft.path(PAGE).write_text(page, encoding="utf-8")
    for chart in gallery.charts:
        draft.path(chart.path).write_bytes(chart.png)
    tables = ([lead.export()] if lead else []) + exports.exports(scenarios, figures)
    for table in tables:
        exports.write_csv(table, draft.path(f"tables/{table.name}.csv"))
    said = [("Answer", lead.text)] if lead else []
    said += [(each.topic, each.text) for each in found] + [(each["label"], each["verdict"]) for each in others]
    exports.write_workbook(tables, [("Model", blueprint.name), *said, *facts], draft.path(WORKBOOK))
    source.save(draft.path(RESULTS))
    if lead:
        about["findings"].insert(0, findings.Finding("Answer", lead.text)._asdict())
    draft.about = about


def _tile(figure: headline.Headline, scenario: Scenario) -> dict[str, str]:
    mean, low, high, n = map(float, figure.of(scenario))
    if figure.unit != " ":
        low, high = max(low, 0), min(high, 1 if figure.unit == "%" else np.inf)
    interval = f"{figure.write(low, mean)} to {figure.write(high, mean)}" if low < high else "in every run"
    interval *= bool(np.isfinite(high))
    if n < scenario.replications and figure.figure(scenario).weights is None:
        had = f"a value in {n:,.0f} of {scenario.replications:,} runs"
        interval = f"{interval}; {had}" if low < high else had
    return {
        "label": figure.label,
        "value": figure.write(mean),
        "unit": figure.unit.strip("% ") if np.isfinite(mean) else "",
        "interval": interval,
    }


def _against(
    scenario: Scenario, base: Scenario, figures: Sequence[headline.Headline], parameters: Mapping[str, dict[str, Any]]
) -> dict[str, Any]:
    changes = headline.changes(scenario, base, figures)
    return {
        "label": scenario.label,
        "settings": headline.settings(parameters.get(scenario.label, {}), parameters.get(base.label, {})),
        "verdict": headline.verdict(changes),
        "changes": changes,
        "findings": [each for each in (findings.bottleneck(scenario), findings.growth(scenario)) if each],
    }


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
    if base.ends.max() < blueprint.duration or (blueprint.drain and base.summary("system").mean(SYSTEM, "remaining")):
        text += f", stopped after {wording.length(base.ends.max(), clock)}"
    elif blueprint.drain:
        text += ", continued until empty"
    return text + (f", for each of {len(scenarios)} scenarios." if len(scenarios) > 1 else ".")


def _facts(
    source: Result | Experiment, scenarios: Sequence[Scenario], parameters: Mapping[str, dict[str, Any]]
) -> list[tuple[str, str]]:
    base = scenarios[0]
    seed = str(source.seed) + (f", replication {source.replication}" if isinstance(source, Result) else "")
    facts = [("Runs", _scope(scenarios)), ("Seed", seed), ("Time unit", base.clock.unit)]
    if base.every is not None:
        moment = "begins" if isinstance(source, Experiment) and source.when == "entered" else "ends"
        length = "A month" if isinstance(base.every, str) else wording.length(base.every, base.clock)
        facts.append(("Periods", f"{length} each. The time of a stay counts in the period in which it {moment}."))
    if base.by:
        facts.append(("Types are by", wording.listing(base.by, 12)))
    for scenario in scenarios:
        if settings := headline.settings(parameters.get(scenario.label, {}), {}):
            facts.append(("Parameters" + f" of {scenario.label}" * (len(scenarios) > 1), settings))
    versions = {"simkit": getattr(source, "version", __version__), "Python": platform.python_version()}
    versions |= {name: metadata.version(package) for name, package in _LIBRARIES.items()}
    return [
        *facts,
        ("Versions", ", ".join(f"{name} {version}" for name, version in versions.items())),
        ("Written", f"{dt.datetime.now().astimezone():%Y-%m-%d %H:%M %Z}"),
    ]
