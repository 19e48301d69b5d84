"""The charts and tables of each part of the page."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from simkit.analysis import Result
from simkit.reporting import defaults, plot, wording
from simkit.reporting.plot import bars, frame, over_time
from simkit.reporting.plot.choice import Subject
from simkit.reporting.report import grids, headline
from simkit.reporting.report.charts import SIZE, Chart, Gallery
from simkit.reporting.report.grids import Grid
from simkit.reporting.scenario import SYSTEM, Scenario

_MOST_GROUPS_IN_FULL = 16
"""Past this many, each group gets one chart, which keeps a large model's report quick to write and to open."""
_MOST_ROWS_BY_TYPE = 40_000

_STAYS = dict.fromkeys(
    ("entered", "left", "reneged", "lost", "remaining", "mean_count", "max_count", "mean_time", "p90_time"), ""
)
_WAITS = {
    "entered": "Joined",
    "reneged": "",
    "remaining": "Waiting at end",
    "mean_count": "Mean length",
    "max_count": "Greatest length",
    "mean_time": "Mean wait",
    "p90_time": "",
    "max_time": "Longest wait",
}
_STATIONS = {
    "capacity": "Mean capacity",
    "left": "Served",
    "mean_time": "",
    "utilization": "Working",
    **dict.fromkeys(("blocked", "reserved", "down", "overtime"), ""),
}
_RESOURCES = {
    "capacity": "Mean capacity",
    "entered": "Times taken",
    "mean_count": "Mean in use",
    "mean_time": "Mean time held",
    "utilization": "",
    "overtime": "",
}
_SERVICE = {"entered": "Joined", "reneged": "", "mean_time": "Mean wait", "p90_time": "", "share_within": ""}


@dataclass
class Section:
    title: str
    note: str = ""
    charts: list[Chart] = field(default_factory=list)
    tables: list[tuple[str, Grid | None]] = field(default_factory=list)
    """Each with its caption."""
    details: list[tuple[str, Grid | None]] = field(default_factory=list)
    """Long tables, which the reader unfolds."""


def comparison_charts(
    scenarios: Sequence[Scenario], figures: Sequence[headline.Headline], gallery: Gallery
) -> list[Chart]:
    size = (SIZE[0], max(frame.rows_size(len(scenarios))[1], SIZE[1]))
    shown = [figures[0], *[each for each in figures[1:] if each.unit == "%" and each.better][:1]]
    charts = []
    for figure in shown:
        known = [(each.label, value) for each in scenarios if np.isfinite((value := figure.of(each)).mean)]
        label = "Share" if figure.unit == "%" else f"Time ({figure.unit})"
        draw = partial(bars.draw_bars, bars=known, title=figure.label, label=label, shares=figure.unit == "%")
        charts.append(gallery.draw(f"scenarios {figure.label}", draw, size, fit=True))
    if scenarios[0].every is not None and len(scenarios) <= defaults.MOST_TYPES:
        whole, system = [each.unsplit() for each in scenarios], Subject("system", [SYSTEM])
        charts.append(gallery.draw("scenarios counts", partial(over_time.draw_counts, whole, system)))
        if len(charts) % 2:
            charts.append(gallery.draw("scenarios times", partial(over_time.draw_times, whole, system)))
    return charts


def capacity(scenario: Scenario, gallery: Gallery) -> Section | None:
    """Stations and resources, and the queues for them."""
    section = Section("Stations and queues")
    whole, components, unit = scenario.unsplit(), scenario.summary("component"), scenario.clock.unit
    stations, queues = bars.stations([whole]), scenario.waiting_places()
    waits = [(name, wait) for name in queues if np.isfinite((wait := components.overall(name, "mean_time")).mean)]
    size = frame.rows_size(max(len(stations), len(waits)), SIZE[0])
    if stations:
        section.charts.append(gallery.draw("utilization", partial(bars.draw_utilization, stations), size, fit=True))
        states = {
            "blocked": "Blocked: the work is done, but there is no room to move on.",
            "reserved": "Reserved: the place is kept for someone on the way.",
            "down": "Down: under repair.",
        }
        used = [text for state, text in states.items() if np.nansum(components[state].mean)]
        section.note = " ".join(["Shares are of the time that each place was open.", *used])
    if waits:
        draw = partial(bars.draw_bars, bars=waits, title="Mean wait in each queue", label=f"Wait ({unit})")
        section.charts.append(gallery.draw("waits", draw, size, fit=True))
    working = [part.name for part in scenario.blueprint.parts if part.role == "work"]
    section.tables = [
        ("Stations", grids.of_names(scenario, "component", working, "Station", _STATIONS)),
        ("Queues", grids.of_names(scenario, "component", queues, "Queue", _WAITS)),
    ]
    return section if working or queues or stations else None


def resources(scenario: Scenario, gallery: Gallery) -> Section | None:
    names = list(scenario.summary("resource").rows)
    if not names:
        return None
    section = Section("Resources", "Staff, rooms and the like that several steps share.")
    section.tables = [("", grids.of_names(scenario, "resource", names, "Resource", _RESOURCES))]
    if scenario.every is not None:
        whole, shown = [scenario.unsplit()], Subject("resource", names[: defaults.MOST_TYPES])
        which = shown.title if len(shown.names) == len(names) else f"the first {len(shown.names)} resources"
        for name, measure, title, label in (
            ("resources utilization", "utilization", f"Utilization of {which}", "Share in use"),
            ("resources in use", "mean_count", f"Units of {which} in use", "Mean in use"),
        ):
            draw = partial(over_time.draw_measure, whole, shown, measure, title, label)
            section.charts.append(gallery.draw(name, draw))
        section.details = [
            (f"{name} by period", grids.of_intervals(scenario, "resource", name, _RESOURCES)) for name in names
        ]
    return section


def service(scenario: Scenario, gallery: Gallery) -> Section | None:
    if scenario.within is None:
        return None
    target, components = wording.length(scenario.within, scenario.clock), scenario.service("component")
    names = [part.name for part in scenario.blueprint.parts if part.role == "wait"]
    of, names, doing = ("component", names, "waited") if names else ("system", [SYSTEM], "took")
    section = Section(
        "Service level",
        f"The share who {doing} no more than {target}. One who gave up or was lost is a miss. "
        "A wait counts from when it began, even outside a full queue, and in the period in which it began.",
    )
    columns = _SERVICE if of == "component" else {"entered": "", "lost": "", "mean_time": "", "share_within": ""}
    section.tables = [("", grids.of_names(scenario, of, names, "Queue" * (of == "component"), columns, service=True))]
    worst = sorted(names, key=lambda name: components.mean(name, "share_within"))[: defaults.MOST_TYPES]
    if scenario.every is not None:
        whole, shown = [scenario.unsplit()], Subject(of, [name for name in names if name in worst], service=True)
        where = f" at {names[0]}" if len(names) == 1 and of == "component" else ""
        time = "wait" if of == "component" else "time"
        for name, measure, title, label in (
            ("service level", "share_within", f"Share within {target}{where}", "Share"),
            ("service waits", "mean_time", f"Mean {time}{where}", f"{time.capitalize()} ({scenario.clock.unit})"),
        ):
            draw = partial(over_time.draw_measure, whole, shown, measure, title, label)
            section.charts.append(gallery.draw(name, draw))
        section.details = [
            (f"{name} by period", grids.of_intervals(scenario, of, name, columns, service=True)) for name in shown.names
        ]
    return section


def system(scenario: Scenario, timed: Scenario | None, sample: Result | None, gallery: Gallery) -> Section:
    """`timed` is the scenario itself or, where that kept no intervals, one run of it."""
    section = _stays(scenario, timed, "system", SYSTEM, gallery)
    section.title, section.note = "The whole system", "From arrival to exit."
    if timed is None:
        section.note += " The experiment kept no figures by period."
    else:
        section.note += " Here and in the groups, charts and tables by period show one run." * (timed is not scenario)
        draw = partial(over_time.draw_throughput, [timed.unsplit()], Subject("system", [SYSTEM]))
        section.charts.insert(2, gallery.draw("system throughput", draw))
    if sample is not None:
        title = "Spread of times in the system" + ", in one run" * (scenario.replications > 1)
        chart = gallery.draw("system histogram", lambda ax: plot.histogram(sample, ax=ax).title.set_text(title))
        section.charts.insert(3, chart)
    return section


def groups(scenario: Scenario, timed: Scenario | None, gallery: Gallery) -> list[Section]:
    names = list(scenario.summary("group").rows)
    sections = []
    for name in names:
        section = _stays(scenario, timed, "group", name, gallery, brief=len(names) > _MOST_GROUPS_IN_FULL)
        members = [part.name for part in scenario.blueprint.parts if name in part.groups]
        if members != [name]:
            section.note = f"Made up of {wording.listing(members, 12)}. {section.note}"
        sections.append(section)
    return sections


def _stays(
    scenario: Scenario, timed: Scenario | None, of: str, name: str, gallery: Gallery, *, brief: bool = False
) -> Section:
    """The system or one group: overall and by type, over the whole run and by interval."""
    section, subject = Section(name), Subject(of, [name])
    section.tables = [("", grids.of_types(scenario, of, name, _STAYS))]
    if timed is None:
        return section
    types = list(dict.fromkeys(key[1:] for each in ("system", of) for key in timed.summary(each, split=True).keys))
    mixed = len(timed.summary(of, split=True).rows.get(name, ())) > 1
    plots = {
        "counts": partial(over_time.draw_counts, [timed.unsplit()], subject),
        "times": partial(over_time.draw_times, [timed.unsplit()], subject),
    }
    if mixed and len(types) <= defaults.MOST_TYPES:
        plots["counts by type"] = partial(over_time.draw_mix, timed, subject, types)
        plots["times by type"] = partial(over_time.draw_type_times, timed, subject, types)
    stem = "system" if of == "system" else f"group {name}"
    for kind in list(plots)[-2:-1] if brief else plots:
        section.charts.append(gallery.draw(f"{stem} {kind}", plots[kind]))
    section.details = [("Table by period", grids.of_intervals(timed, of, name, _STAYS))]
    if mixed:
        table = timed.intervals(of, split=True)
        if len(table.keys) * len(table.edges) <= _MOST_ROWS_BY_TYPE:
            grid = grids.of_intervals(timed, of, name, _STAYS, split=True)
            section.details.append(("Table by period and type", grid))
        else:
            section.note = "The table by period and type is too long for this page, and is in the workbook."
    return section
