"""The parts of the page about one scenario: its queues, stations, stock, groups and the whole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from simkit import wording
from simkit.analysis import Result
from simkit.analysis.families import ALL_QUEUES
from simkit.experiments import Experiment
from simkit.experiments.daily import BY_HOUR
from simkit.experiments.occupancy import OCCUPANCY
from simkit.experiments.sample import View
from simkit.reporting import defaults, plot
from simkit.reporting.plot import bars, frame, over_time
from simkit.reporting.plot.choice import Topic
from simkit.reporting.report import bottlenecks, grids, totals
from simkit.reporting.report.charts import SIZE, Chart, Gallery
from simkit.reporting.report.grids import Columns, Grid
from simkit.reporting.report.peaks import BY_PERIOD
from simkit.reporting.scenario import SYSTEM, Scenario, scenarios_of

_MOST_CHARTS = 3
"""Of one figure over time, each with as many lines as there are colours."""
_MOST_BARS = 24
_FINE_PERIODS = 400
_MOST_GROUP_CHARTS = 12
_MOST_ROWS = 700
"""Of one table by period. Longer ones are left to the files."""

_STAYS = dict.fromkeys(("entered", "finished", "used", "reneged", "lost", "remaining", "mean_count"), "")
_STAYS |= dict.fromkeys(("max_count", "mean_time", "p90_time"), "")
_WAITS = {
    "entered": "Joined",
    "share_delayed": "",
    "mean_time": "Mean wait",
    "p90_time": "",
    "max_time": "Longest wait",
}
_WAITS |= {"mean_count": "Mean length", "max_count": "Greatest length", "share_full": "", "reneged": ""}
_WAITS |= {"overflowed": "", "remaining": "Waiting at end"}
_STATIONS = {"capacity": "", "left": "Served", "mean_time": "", "utilization": "Busy"}
_STATIONS |= dict.fromkeys((*list(bars.STATES)[1:], "oee", "occupancy", "share_full", "overtime"), "")
_RESOURCES = {"capacity": "", "entered": "Times taken", "mean_count": "Mean in use", "mean_time": "Mean time held"}
_RESOURCES |= {"utilization": "In use", "travelling": "", "share_full": "None free", "overtime": ""}
_STEPS = {"left": "Times done", "mean_time": "", "p90_time": "", "max_time": "", "mean_count": "Mean under way"}
_LEVELS = {"mean_count": "Mean level", "min_count": "Lowest", "max_count": "Highest", "remaining": "At end"}
_STOCK = {"entered": "Added", "left": "Taken", **_LEVELS, "share_empty": "", "orders": ""}
_STORES = {"entered": "Added", "used": "", **_LEVELS, "share_full": "", "mean_time": "Mean time in store"}


@dataclass
class Section:
    id: str
    title: str
    note: str = ""
    charts: list[Chart] = field(default_factory=list)
    tables: list[tuple[str, Grid | None]] = field(default_factory=list)
    """Each with its caption."""
    details: list[tuple[str, Grid | None]] = field(default_factory=list)
    """Long tables, which the reader unfolds."""
    parts: list[Section] = field(default_factory=list)


def bar_size(rows: int) -> tuple[float, float]:
    return SIZE[0], max(frame.rows_size(rows)[1], SIZE[1])


@dataclass
class Sections:
    """`timed` is the scenario itself or, where that kept no intervals, one run of it. `sample` is that run."""

    scenario: Scenario
    timed: Scenario | None
    sample: Result | None
    source: Result | Experiment
    gallery: Gallery

    def all(self) -> list[Section]:
        found = (self.queues(), self.stations(), self.stock(), self.system(), self.groups())
        return [each for each in found if each is not None]

    def queues(self) -> Section | None:
        scenario, components = self.scenario, self.scenario.summary("component")
        if not (names := scenario.waiting_places()):
            return None
        section = Section("queues", "Queues")
        listed = [ALL_QUEUES] * (ALL_QUEUES in components.rows) + names
        section.tables = [("", grids.of_names(scenario, "component", listed, "Queue", _WAITS, split=True))]
        used = [name for name in names if components.mean(name, "mean_count")]
        self._over_time(section, "component", used, "mean_count", "Number waiting", "Mean length")
        self._over_time(section, "component", used, "mean_time", "Mean wait", "Wait")
        longest = self._most(used, "component", "mean_count", _MOST_BARS)
        waits = [(name, wait) for name in longest if (wait := components.overall(name, "mean_time")).mean > 0]
        if len(waits) > 1:
            draw = partial(bars.draw_bars, bars=waits, title="Mean wait in each queue", label="Wait")
            unit = {"unit": scenario.clock.unit_name, "clock": scenario.clock}
            section.charts.append(self.gallery.draw("waits", partial(draw, **unit), bar_size(len(waits)), fit=True))
        columns = {each: _WAITS[each] for each in ("entered", "mean_time", "p90_time", "mean_count", "reneged")}
        self._by_period(section, "Queues", "component", used, columns)
        return section

    def stations(self) -> Section | None:
        scenario, ranked = self.scenario, bottlenecks.loads(self.scenario)
        limited = {(load.of, load.name) for load in ranked}
        parts = scenario.blueprint.parts
        names = [each.name for each in parts if each.role == "work" or ("component", each.name) in limited]
        resources = list(scenario.blueprint.resources)
        if not names and not resources:
            return None
        section = Section("stations", "Stations and resources" if resources else "Stations")
        section.note = "Shares are of the time that each place was open."
        rows = [("component", name) for name in names] + [("resource", name) for name in resources]
        busiest = {(load.of, load.name) for load in ranked[:_MOST_BARS]}
        if shown := [(scenario, *row) for row in rows if row in busiest]:
            draw = partial(bars.draw_utilization, shown)
            section.charts.append(self.gallery.draw("utilization", draw, bar_size(len(shown) + 1), fit=True))
            self._occupancy(section, ranked)
        for of, title, columns in (("component", "Stations", _STATIONS), ("resource", "Resources", _RESOURCES)):
            own = [name for kind, name in rows if kind == of]
            section.tables.append(
                (title, grids.of_names(scenario, of, own, title[:-1], self._telling(of, own, columns)))
            )
            own = [name for name in own if (of, name) in limited]
            self._over_time(section, of, own, "utilization", f"Load of {title.lower()}", "Share of open time busy")
            wanted = ("capacity", "left", "utilization", "blocked", "down")
            self._by_period(section, title, of, own, {each: columns[each] for each in wanted if each in columns})
        steps = list(scenario.summary("step").rows)[: 4 * _MOST_BARS]
        section.tables.append(
            ("Steps, changeovers and repairs", grids.of_names(scenario, "step", steps, "Step", _STEPS))
        )
        return section

    def stock(self) -> Section | None:
        scenario = self.scenario
        stocks, stores = (
            list(scenario.summary("stock").rows),
            [each.name for each in scenario.blueprint.parts if each.consumed],
        )
        if not stocks and not stores:
            return None
        section = Section("stock", "Stock and parts")
        charted = self._most(stocks, "stock", "share_empty", _MOST_CHARTS)
        if len(charted) < len(stocks):
            section.note = f"The charts show the {len(charted)} of {len(stocks)} stocks that are out for longest."
        for name in charted if self.timed else ():
            draw = partial(over_time.draw_counts, [self._unsplit()], Topic("stock", [name]))
            section.charts.append(self.gallery.draw(f"stock {name}", draw))
            if self.sample is not None and self.sample.end > scenario.blueprint.warmup:
                # Means over periods and runs hide how a stock is drawn down and filled again.
                title = f"Level of {name} in one run"
                draw = partial(
                    over_time.draw_measure, self._in_detail, Topic("stock", [name]), "mean_count", title, "Level"
                )
                section.charts.append(self.gallery.draw(f"stock {name} in one run", draw))
        self._over_time(section, "component", stores, "mean_count", "Parts in store", "Mean level")
        section.tables = [
            ("Stock", grids.of_names(scenario, "stock", stocks, "Stock", _STOCK)),
            ("Stores of parts", grids.of_names(scenario, "component", stores, "Store", _STORES)),
        ]
        self._by_period(section, "Stock", "stock", stocks, _STOCK)
        return section

    def system(self) -> Section:
        section = self._stays("system", SYSTEM, 4)
        section.id, section.title, section.note = "system", "The whole system", "From arrival to exit."
        if self.scenario.stores():
            section.note += " Parts count among those who enter and are inside, but not among the finished or in times."
        if self.timed is None:
            section.note += " The experiment kept no figures by period."
        else:
            section.note += " All charts and tables by period show one run." * (self.timed is not self.scenario)
            alone = self.scenario.stores() or totals.is_pulled(self.scenario)
            out = "finished" if self.timed.intervals("system").column("finished") else "left"
            flows = [out] if alone else [out, "entered"]
            draw = partial(over_time.draw_throughput, [self._unsplit()], Topic("system", [SYSTEM]), measures=flows)
            section.charts.insert(0, self.gallery.draw("system throughput", draw))
        if (sample := self.sample) is not None:
            title = "Spread of times in the system" + ", in one run" * (self.scenario.replications > 1)
            chart = self.gallery.draw(
                "system histogram", lambda ax: plot.histogram(sample, ax=ax).title.set_text(title)
            )
            section.charts.insert(1, chart)
        return section

    def groups(self) -> Section | None:
        """The groups that are more than one component by another name, which the other sections have."""
        members: dict[str, list[str]] = {}
        for part in self.scenario.blueprint.parts:
            for group in part.groups:
                members.setdefault(group, []).append(part.name)
        names = [name for name, each in members.items() if each != [name]]
        note = "A stay runs from entering the group to leaving it, waits included."
        section = Section("groups", "Groups", note)
        if len(names) > _MOST_GROUP_CHARTS:
            section.tables = [("", grids.of_names(self.scenario, "group", names, "Group", _STAYS))]
            return section
        for number, name in enumerate(names, 1):
            section.parts.append(part_ := self._stays("group", name, min(_MOST_GROUP_CHARTS // len(names), 2)))
            part_.id, part_.note = f"group-{number}", f"Made up of {wording.listing(members[name], 12)}. {part_.note}"
        return section if names else None

    @cached_property
    def _in_detail(self) -> list[Scenario]:
        """The one run, in short periods."""
        assert self.sample is not None
        return scenarios_of(self.sample, every=(self.sample.end - self.scenario.blueprint.warmup) / _FINE_PERIODS)

    def _unsplit(self) -> Scenario:
        assert self.timed is not None
        return self.timed.unsplit()

    def _most(self, names: Sequence[str], of: str, measure: str, count: int) -> list[str]:
        """Those with the most of a measure, in their own order."""
        kept = set(sorted(names, key=lambda name: -self.scenario.summary(of).mean(name, measure))[:count])
        return [name for name in names if name in kept]

    def _telling(self, of: str, names: Sequence[str], columns: Columns) -> Columns:
        """Without the shares that would only repeat the utilization."""
        table = self.scenario.summary(of)
        repeats = [
            measure
            for measure in ("occupancy", "share_full")
            if not any(
                abs(table.mean(name, measure, np.nan) - table.mean(name, "utilization")) > 5e-4 for name in names
            )
        ]
        repeats += ["oee"] * (not bars.has_oee(self.scenario))
        return {measure: heading for measure, heading in columns.items() if measure not in repeats}

    def _occupancy(self, section: Section, ranked: Sequence[bottlenecks.Load]) -> None:
        """How often each number of places is taken, at the busiest stations that have many."""
        scenario, source = self.scenario, self.source
        if scenario.sample is not None and OCCUPANCY not in scenario.sample.panels:
            return
        large = [load for load in ranked if scenario.summary(load.of).mean(load.name, "capacity") >= 5]
        for load in large[:_MOST_CHARTS]:
            only = source.scenarios[0] if isinstance(source, Experiment) else None
            of = "family" if load.name in scenario.families else load.of
            draw = partial(plot.occupancy, source, load.name, of=of, scenario=only)
            section.charts.append(self.gallery.draw(f"occupancy {load.name}", lambda ax, draw=draw: draw(ax=ax)))  # type: ignore[misc]

    def _over_time(self, section: Section, of: str, names: Sequence[str], measure: str, title: str, label: str) -> None:
        """Charts of one measure by period, and for a run of days by hour of the day too."""
        if self.timed is None:
            return
        shown = self._most(names, of, measure, _MOST_CHARTS * defaults.MOST_TYPES)
        if len(shown) < len(names):
            section.note += f" “{title}” shows the highest {len(shown)} of {len(names)}."
        views = {"by period": BY_PERIOD} | ({"by hour of the day": BY_HOUR} if self.timed.has(BY_HOUR) else {})
        for first in range(0, len(shown), defaults.MOST_TYPES):
            some = shown[first : first + defaults.MOST_TYPES]
            for words, view in views.items():
                whole = f"{title.partition(' of ')[0]} at {some[0]}, {words}" if len(some) == 1 else f"{title} {words}"
                draw = partial(
                    over_time.draw_measure, [self._unsplit()], Topic(of, some, view=view), measure, whole, label
                )
                section.charts.append(self.gallery.draw(f"{title} {words}", draw))

    def _by_period(
        self, section: Section, title: str, of: str, names: Sequence[str], columns: Columns, view: View = BY_PERIOD
    ) -> None:
        if self.timed is None or not names:
            return
        table, caption = self.timed.table(of, view), f"{title} by period" + " and type" * view.split
        if sum(len(table.rows.get(name, ())) for name in names) * len(table.edges) > _MOST_ROWS:
            section.note += f" “{caption}” is too long for this page, and is in the folder tables."
        else:
            section.details.append((caption, grids.of_periods(self.timed, of, names, columns, view)))

    def _stays(self, of: str, name: str, charts: int) -> Section:
        """The system or one group: overall and by type, over the whole run and by interval."""
        section, subject, timed = Section("", name), Topic(of, [name]), self.timed
        section.tables = [("", grids.of_names(self.scenario, of, [name], "", _STAYS, split=True))]
        if timed is None:
            return section
        types, by_type = grids.types(timed), timed.summary(of, split=True)
        mixed = sum(by_type.keys[row][1:] in types for row in by_type.rows.get(name, ())) > 1
        plots = {
            "counts": partial(over_time.draw_counts, [timed.unsplit()], subject),
            "times": partial(over_time.draw_times, [timed.unsplit()], subject),
        }
        if mixed and len(types) <= defaults.MOST_TYPES:
            plots["counts by type"] = partial(over_time.draw_mix, timed, subject, types)
            plots["times by type"] = partial(over_time.draw_type_times, timed, subject, types)
        for kind in list(plots)[-max(charts, 2) :][:charts]:
            section.charts.append(self.gallery.draw(f"{'' if of == 'system' else 'group'} {name} {kind}", plots[kind]))
        self._by_period(section, "Table", of, [name], _STAYS)
        if mixed and of == "system":
            columns = dict.fromkeys(("entered", "lost", "mean_count", "mean_time", "p90_time"), "")
            self._by_period(section, "Table", of, [name], columns, View(timed=True, split=True))
        return section
