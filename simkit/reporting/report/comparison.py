"""The parts of the page that set scenarios side by side: the scoreboard, goals, costs, changes and service levels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from markupsafe import Markup

from simkit.analysis.families import ALL_QUEUES
from simkit.experiments.confidence import Estimate
from simkit.experiments.judging import MET, MISSED, cells
from simkit.experiments.sample import SERVICE, View, measure_view
from simkit.reporting import defaults, wording
from simkit.reporting.plot import bars, over_time
from simkit.reporting.plot.choice import Row, Subject
from simkit.reporting.plot.lines import Curve, draw_lines
from simkit.reporting.report import bottlenecks, findings, grids, totals, verdicts
from simkit.reporting.report.charts import Chart, Gallery
from simkit.reporting.report.grids import Grid, cell
from simkit.reporting.report.headline import Change, Headline
from simkit.reporting.report.sections import Section, bar_size
from simkit.reporting.report.together import counterpart
from simkit.reporting.scenario import SYSTEM, Scenario, at
from simkit.reporting.terms import TERMS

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
        repeated = {
            each.measure.label for each in targets if not (each.every or each.by or each.start) and self.scenarios[1:]
        }
        figures = [each for each in self.figures if each.label not in repeated]
        return figures[: max(_MOST_COLUMNS - len(targets), len(self.base.custom.keys() - repeated), 1)]

    def scoreboard(self, best: Sequence[Scenario]) -> Grid:
        """A row for each scenario, with its goals and leading figures, and how they differ from the base's."""
        rows = []
        for scenario in self.scenarios:
            row = [_marked(scenario.label, "best" * any(each is scenario for each in best), "best")]
            for target, verdict in zip(self.goals.targets, self.goals.verdicts[scenario.label], strict=True):
                value = cell(Estimate(*verdict[:4]), target.measure.unit, scenario.clock)  # type: ignore[arg-type]
                row.append(_marked(value, verdict.verdict, _TONES.get(verdict.verdict, "plain"), first=True))
            for figure in self.leading():
                change = Change(figure, scenario, self.base)
                mark = f"{'+' if change.direction > 0 else wording.MINUS}{change.size}" if change.direction else ""
                row.append(
                    _marked(cell(figure.of(scenario), figure.unit, scenario.clock), mark, change.tone, first=True)
                )
            rows.append(tuple(row))
        headings = [
            f"Goal: {each.text}" + ", at its worst" * bool(each.every or each.by) for each in self.goals.targets
        ]
        return Grid("Scenario", headings + [each.label for each in self.leading()], [("", rows)])

    def aims(self) -> Section | None:
        """The goals period by period, and what each cost is made of."""
        costs = [name for name, each in self.base.custom.items() if each.kind == "cost"]
        title = " and ".join(["goals"] * bool(self.goals.targets) + ["costs"] * bool(costs)).capitalize()
        section = Section("goals", title)
        if self.goals.targets:
            section.note = "A goal is met when its whole 95% interval is on the right side, in all its periods."
            section.tables.append(("Goals", self._goal_grid()))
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
            whole, system = [each.unsplit() for each in self.scenarios], Subject("system", [SYSTEM])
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
        subject = Subject(of, names[: defaults.MOST_TYPES], view=_SERVICE_BY_PERIOD)
        title = f"Share within {target}"
        if len(names) > 1 or len(self.scenarios) == 1:
            draw = partial(over_time.draw_measure, [base.unsplit()], subject, "share_within", title, "Share")
            section.charts.append(self.gallery.draw("service level", draw))
        if 1 < len(self.scenarios) <= defaults.MOST_TYPES:
            rows = [Row(each, (counterpart(each, base, main),), each.label) for each in self.scenarios]
            title += f" {'over all queues' if main == ALL_QUEUES else f'at {main}'}" * (of == "component")
            lines = over_time.lines_of(rows, subject, "share_within")
            draw_all = partial(draw_lines, scenario=base, lines=lines, title=title, label="Share", unit="%")
            section.charts.append(self.gallery.draw("service level of scenarios", draw_all))
        if len(ends := base.service(of, timed=True).edges) > 2 and findings.has_backlog(base, main):
            rows = [
                Row(each, (counterpart(each, base, main),), each.label)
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

    def _goal_grid(self) -> Grid:
        blocks = []
        for goal, target in enumerate(self.goals.targets):
            rows: list[tuple[str, ...]] = []
            for scenario in self.scenarios:
                verdict = self.goals.verdicts[scenario.label][goal]
                value = cell(Estimate(*verdict[:4]), target.measure.unit, scenario.clock)  # type: ignore[arg-type]
                mark = _marked("", verdict.verdict, _TONES.get(verdict.verdict, "plain"))
                rows.append((scenario.label, value, self.goals.where(scenario, goal) or "over the whole run", mark))
            blocks.append((target.text, rows))
        return Grid("Scenario", ["Figure", "Where it does worst", "Verdict"], blocks)

    def _goal_chart(self, goal: int) -> Chart | None:
        target, lines = self.goals.targets[goal], []
        for scenario in self.scenarios[: defaults.MOST_TYPES] if target.every is not None else ():
            assert scenario.sample is not None
            found = cells(target, scenario.sample, goal)
            lines.append(Curve(scenario.label, found.edges, at(found.estimate, 0)))
        about = {
            "title": target.text,
            "label": "Share" if target.measure.unit == "%" else "Figure",
            "unit": target.measure.unit,
        }
        draw = partial(draw_lines, scenario=self.base, lines=lines, goal=target.bound, **about)  # type: ignore[arg-type]
        return self.gallery.draw(f"goal {goal + 1}", draw) if lines else None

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
        shown = [each for each in headings if each == "share_within" or any(value.mean > 0 for value in values[each])]
        units = [clock.unit_name if each == "mean_time" else "%" for each in shown]
        texts = [[cell(value, unit, clock) for value in values[each]] for each, unit in zip(shown, units, strict=True)]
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
