"""The parts of the page that set scenarios side by side: the scoreboard, goals, costs, changes and service levels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from simkit import wording
from simkit.analysis.families import ALL_QUEUES
from simkit.analysis.measures import WITHIN
from simkit.experiments.comparing import UNFINISHED
from simkit.experiments.confidence import Estimate
from simkit.experiments.judging import MET, MISSED, cells
from simkit.experiments.sample import SERVICE, View, measure_view
from simkit.reporting import defaults
from simkit.reporting.plot import bars, over_time
from simkit.reporting.plot.choice import Topic, Trace
from simkit.reporting.plot.lines import Curve, draw_lines
from simkit.reporting.report import bottlenecks, findings, grids, totals, verdicts
from simkit.reporting.report.charts import Chart, Gallery
from simkit.reporting.report.grids import Grid, cell, column
from simkit.reporting.report.headline import Change, Headline
from simkit.reporting.report.sections import Section, bar_size
from simkit.reporting.report.together import counterpart
from simkit.reporting.scenario import SYSTEM, Scenario, at
from simkit.terms import TERMS

_MOST_COLUMNS = 5
_MOST_QUEUES = 12
_TONES = {MET: "good", MISSED: "bad"}
_SERVICE_BY_PERIOD = View(timed=True, split=False, subject=SERVICE)


@dataclass
class Comparison:
    """The first scenario is the base. There may be no other."""

    scenarios: Sequence[Scenario]
    figures: Sequence[Headline]
    goals: verdicts.Goals
    parameters: Mapping[str, dict[str, Any]]
    gallery: Gallery

    @property
    def base(self) -> Scenario:
        return self.scenarios[0]

    def all(self) -> list[Section]:
        return [each for each in (self.aims(), self.changes(), self.service()) if each is not None]

    def leading(self) -> Sequence[Headline]:
        """All the user's measures, and as many of the usual ones as there is room for beside them and the goals."""
        targets = self.goals.targets
        whole = [each for each in targets if not (each.every or each.by or each.start) and self.scenarios[1:]]
        repeated = {wording.capital(each.measure.label) for each in whole}
        figures = [each for each in self.figures if each.label not in repeated]
        return figures[: max(_MOST_COLUMNS - len(targets), sum(bool(each.own) for each in figures), 1)]

    def scoreboard(self, best: Sequence[Scenario]) -> Grid:
        """A row for each scenario, with its goals and leading figures, and how they differ from the base's."""
        names = [_marked(each.label, "best" * any(each is one for one in best), "best") for each in self.scenarios]
        headings, columns, key = [], [], {}
        for goal, target in enumerate(self.goals.targets):
            headings.append(
                f"Goal: {target.text.replace(' must be ', ', ')}" + ", at its worst" * bool(target.every or target.by)
            )
            columns.append([_marked(value, *tag, first=True) for value, tag, _ in self._goal_cells(goal)])
        for figure in self.leading():
            changes = [Change(figure, each, self.base) for each in self.scenarios]
            values = column([figure.of(each) for each in self.scenarios], figure.unit, self.base.clock)
            headings.append(figure.label)
            columns.append(
                [_marked(value, each.tag, each.tone, first=True) for value, each in zip(values, changes, strict=True)]
            )
            if any(each.verdict == UNFINISHED for each in changes[1:]):
                key["Times"] = "A time has no tag where it leaves out too many who are unfinished at the end."
        return Grid("Scenario", headings, [("", list(zip(names, *columns, strict=True)))], key)

    def aims(self) -> Section | None:
        """The goals period by period, and what each cost is made of."""
        costs = [name for name, each in self.base.custom.items() if each.kind == "cost"]
        title = " and ".join(["goals"] * bool(self.goals.targets) + ["costs"] * bool(costs)).capitalize()
        section = Section("goals", title)
        if self.goals.targets:
            section.note = "A goal is met when its whole 95% interval is on the right side, in all its periods."
            section.tables.append(("Goals" * bool(costs), self._goal_grid()))
            section.charts += [chart for goal in range(len(self.goals.targets)) if (chart := self._goal_chart(goal))]
        for name in costs:
            self._add_cost(section, name)
        return section if title else None

    def changes(self) -> Section | None:
        if len(self.scenarios) == 1:
            return None
        base, section = self.base, Section("scenarios", "Scenarios")
        section.note = (
            "Every scenario meets the same random draws, and is compared with the base run by run. A difference is "
            "clear when its whole 95% interval lies on one side of zero, and it is large enough to matter."
        )
        for figure in [each for each in self.figures if each.decides][:2]:
            known = [(each.label, value) for each in self.scenarios if np.isfinite((value := figure.of(each)).mean)]
            section.charts.append(self._bars(f"scenarios {figure.label}", known, figure.label, figure.unit))
        if base.every is not None and len(self.scenarios) <= defaults.MOST_TYPES:
            whole, system = [each.unsplit() for each in self.scenarios], Topic("system", [SYSTEM])
            first = (
                partial(over_time.draw_throughput, measures=["finished"])
                if totals.is_pulled(base)
                else over_time.draw_counts
            )
            section.charts.append(self.gallery.draw("scenarios counts", partial(first, whole, system)))
            section.charts.append(self.gallery.draw("scenarios times", partial(over_time.draw_times, whole, system)))
        section.parts = [self._against_base(each, number) for number, each in enumerate(self.scenarios[1:], 1)]
        return section

    def service(self) -> Section | None:
        base = self.base
        if base.within is None:
            return None
        target, names = wording.length(base.within, base.clock), findings.queues(base)
        of, (main, _) = "component" if names else "system", findings.service_subject(base)
        names = sorted(names, key=lambda name: base.service(of).mean(name, "share_within"))[:_MOST_QUEUES]
        names = [main] * (main not in names) + [each for each in findings.queues(base) if each in names]
        section = Section("service", "Service level", tables=[("", self._service_grid(of, names, target))])
        section.note = (
            f"The share who {'took' if of == 'system' else 'waited'} no more than {target}. One who gave up or was "
            "lost is a miss. A wait includes any time outside a full queue, and counts in the period in which it began."
        )
        if base.every is None:
            return section
        subject = Topic(of, names[: defaults.MOST_TYPES], view=_SERVICE_BY_PERIOD)
        title = f"Share within {target}"
        if len(names) > 1 or len(self.scenarios) == 1:
            draw = partial(over_time.draw_measure, [base.unsplit()], subject, "share_within", title, "Share")
            section.charts.append(self.gallery.draw("service level", draw))
        if 1 < len(self.scenarios) <= defaults.MOST_TYPES:
            rows = [Trace(each, (counterpart(each, base, main),), each.label) for each in self.scenarios]
            title += f" {'over all queues' if main == ALL_QUEUES else f'at {main}'}" * (of == "component")
            lines = over_time.lines_of(rows, subject, "share_within")
            draw_all = partial(draw_lines, scenario=base, lines=lines, title=title, label="Share", unit="%")
            section.charts.append(self.gallery.draw("service level of scenarios", draw_all))
        if len(ends := base.service(of, timed=True).edges) > 2 and findings.has_backlog(base, main):
            rows = [
                Trace(each, (counterpart(each, base, main),), each.label)
                for each in self.scenarios[: defaults.MOST_TYPES]
            ]
            lines = over_time.lines_of(rows, subject, "share_waiting_within")
            title = f"Of those still waiting, the share within {target}"
            draw_all = partial(draw_lines, scenario=base, lines=lines, title=title, label="Share", unit="%")
            section.charts.append(self.gallery.draw("still waiting", draw_all))
        if len(ends) * len(subject.names) <= 700:
            columns = {"entered": "", "reneged": "", "mean_time": "", "p90_time": "", "share_within": ""}
            grid = grids.of_periods(base, of, subject.names, columns, _SERVICE_BY_PERIOD)
            section.details = [("Service level by period", grid)]
        return section

    def _bars(self, name: str, known: Sequence[tuple[str, Estimate]], title: str, unit: str, label: str = "") -> Chart:
        clock = self.base.clock
        label = label or ("Share" if unit == "%" else "Time" if unit in (clock.unit, clock.unit_name) else title)
        draw = partial(bars.draw_bars, bars=known, title=title, label=label, unit=unit, clock=clock)
        return self.gallery.draw(name, draw, bar_size(len(known)), fit=True)

    def _goal_cells(self, goal: int) -> list[tuple[str, tuple[str, str], str]]:
        """For each scenario: its figure, the verdict with its tone, and where it does worst."""
        found = [self.goals.standings[each.label][goal] for each in self.scenarios]
        values = column([each.estimate for each in found], found[0].target.measure.unit, self.base.clock)
        start = found[0].target.start
        throughout = "over the whole run" if start is None else f"from {wording.moment(start, self.base.blueprint)} on"
        return [
            (value, (each.verdict, _TONES.get(each.verdict, "plain")), each.where or throughout)
            for value, each in zip(values, found, strict=True)
        ]

    def _goal_grid(self) -> Grid:
        blocks: list[tuple[str, list[tuple[str, ...]]]] = []
        for goal, target in enumerate(self.goals.targets):
            pairs = zip(self.scenarios, self._goal_cells(goal), strict=True)
            blocks.append(
                (
                    wording.capital(target.text),
                    [(each.label, value, where, _marked("", *tag)) for each, (value, tag, where) in pairs],
                )
            )
        return Grid("Scenario", ["Figure", "Where it does worst", "Verdict"], blocks)

    def _goal_chart(self, goal: int) -> Chart | None:
        target, lines = self.goals.targets[goal], []
        for scenario in self.scenarios[: defaults.MOST_TYPES] if target.every is not None else ():
            assert scenario.sample is not None
            found = cells(target, scenario.sample, goal)
            worst = np.nan_to_num(target.shortfall(found.estimate.mean), nan=-np.inf).argmax(axis=0)
            lines.append(Curve(scenario.label, found.edges, at(found.estimate, worst, np.arange(len(worst)))))
        measure = target.measure
        title = wording.capital(measure.label) + f", for the worst {' and '.join(target.by)}" * bool(target.by)
        label = {"share": "Share", "time": "Time"}.get(measure.kind, "Number")
        draw = partial(draw_lines, scenario=self.base, lines=lines, title=title, label=label, unit=measure.unit)
        return self.gallery.draw(f"goal {goal + 1}", partial(draw, goal=target.bound)) if lines else None

    def _add_cost(self, section: Section, name: str) -> None:
        unit, clock = self.base.custom[name].unit, self.base.clock
        panels = [each.sample.panels[measure_view(name)] for each in self.scenarios if each.sample]
        parts = [row[1] or "Total" for row in panels[0].rows]
        values = [[at(panel.estimate("value"), row, 0) for row in range(len(parts))] for panel in panels]
        pairs = zip(self.scenarios, values, strict=True)
        rows = [(each.label, *(cell(value, unit, clock) for value in own)) for each, own in pairs]
        section.tables.append((f"What “{name}” is made of", Grid("Scenario", parts, [("", rows)])))
        title = f"What “{name}” is made of" + f", for {verdicts.named(self.base)}" * (len(self.scenarios) > 1)
        section.charts.append(
            self._bars(f"cost {name}", list(zip(parts, values[0], strict=True))[1:], title, unit, name)
        )

    def _against_base(self, scenario: Scenario, number: int) -> Section:
        changes = [Change(each, scenario, self.base) for each in self.figures]
        rows: list[tuple[str, ...]] = []
        for change in changes:
            write, (difference, span), runs = change.notation.full, change.written(), int(change.difference.n)
            verdict = change.verdict + f", from {runs} runs" * (0 < runs < self.base.replications)
            texts = write(change.before), write(change.after), difference, span or wording.MISSING
            rows.append((change.headline.label, *texts, _marked("", verdict, change.tone)))
        changed = verdicts.settings(self.parameters.get(scenario.label, {}), self.parameters.get(self.base.label, {}))
        growing = findings.growth(scenario)
        notes = [changed and f"Changed: {changed}.", verdicts.against_base(changes)]
        notes += [bottlenecks.describe(scenario, brief=True) or "", growing.text if growing else ""]
        grid = Grid("Figure", ["Base", "This scenario", "Difference", "95% interval", "Verdict"], [("", rows)])
        return Section(f"scenario-{number}", scenario.label, " ".join(filter(None, notes)), tables=[("", grid)])

    def _service_grid(self, of: str, names: Sequence[str], target: str) -> Grid:
        """Each queue in each scenario. Those who give up or overflow are shares of all who were in the queue."""
        clock = self.base.clock
        headings = {"share_within": f"Within {target}", "mean_time": "Mean wait" if of == "component" else "Mean time"}
        headings |= {each: wording.heading(each) for each in ("share_delayed", "reneged", "overflowed")}
        if findings.has_backlog(self.base, names[0]):
            headings["share_waiting_within"] = f"Still waiting, within {target}"

        def figure(scenario: Scenario, name: str, measure: str) -> Estimate:
            name = counterpart(scenario, self.base, name)
            if measure in ("reneged", "overflowed"):
                return totals.share_of_queue(scenario, name, measure).estimate()
            return scenario.figure(of, (name,), measure, service=measure != "share_delayed").estimate()

        values = {
            each: [figure(scenario, name, each) for name in names for scenario in self.scenarios] for each in headings
        }
        shown = [each for each in headings if each in WITHIN or any(value.mean > 0 for value in values[each])]
        units = [clock.unit_name if each == "mean_time" else "%" for each in shown]
        texts = [column(values[each], unit, clock) for each, unit in zip(shown, units, strict=True)]
        rows, several = zip(*texts, strict=True), len(self.scenarios) > 1
        blocks = [
            (name * several, [(each.label if several else name, *next(rows)) for each in self.scenarios])
            for name in names
        ]
        key = {headings[each]: TERMS[each].meaning for each in shown if each.startswith(("share_d", "share_wa"))}
        return Grid("Scenario" if several else "Queue", [headings[each] for each in shown], blocks, key)


def _marked(text: str, mark: str, tone: str, *, first: bool = False) -> str:
    """Text with a coloured tag before or after it."""
    tag = Markup('<span class="verdict {}">{}</span>').format(tone, mark) if mark else ""
    return Markup(" ").join([tag, text] if first else [text, tag])
