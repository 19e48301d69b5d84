"""`sk.optimize`: the parameters that make a measure best while meeting goals."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit import wording
from simkit.analysis.measures import Description
from simkit.decisions.answer import keeping
from simkit.decisions.found import Found, effort, named, shortcoming, table_of
from simkit.decisions.search import Search
from simkit.decisions.space import Point
from simkit.errors import ModelError
from simkit.experiments.comparing import MANY_UNFINISHED, own_figure
from simkit.experiments.confidence import LEVEL, Estimate
from simkit.experiments.goal import Goal, as_goals
from simkit.experiments.judging import MISSED, distance, worst
from simkit.experiments.measure import Measure, as_measures, named_measure
from simkit.experiments.runner import Runner
from simkit.experiments.running import Measures
from simkit.experiments.sample import Sample
from simkit.model import Model
from simkit.reporting import style
from simkit.reporting.plot import frame
from simkit.reporting.plot.options import Contender, draw_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLOTTED = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Optimum(Found):
    """What `sk.optimize` found."""

    _kinds: list[str]
    """For the first rows of `table`, how each stands."""

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the finalists. The others ran on other replications, so their figures would not be comparable."""
        table = self.table.head(len(self._kinds))
        labels = list(table.index)
        names = [each for each in table.columns[:-7] if self.table[each].map(str).nunique() > 1]
        if too_long := max(map(len, labels)) > frame.LONGEST_LABEL:
            labels = [", ".join(map(str, row)) for row in table[names].itertuples(index=False)]
        options = list(
            map(Contender, labels, map(Estimate._make, table[list(Estimate._fields)].to_numpy()), self._kinds)
        )
        colors = {
            "Best": style.BLUE,
            "As good": style.SKY,
            "Worse": style.MUTED,
            "Goals not met": style.VERMILION,
            "Not yet checked": style.MUTED,
        }
        title = "The finalists, on fresh runs" if self.experiment else "The leaders so far"
        return draw_options(ax, options, colors, self.measure, title + f": {', '.join(names)}" * too_long)


def optimize(
    build: Callable[..., Model],
    space: Mapping[str, Any],
    *,
    minimize: Any = None,
    maximize: Any = None,
    goals: Goal | Sequence[Goal] | None = None,
    where: Callable[..., Any] | None = None,
    max_runs: int = 1000,
    seed: int = 0,
    every: Any = None,
    by: str | Sequence[str] | None = None,
    within: Any = None,
    measures: Measures | None = None,
    jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Optimum:
    """Search for the arguments of `build` that `minimize` or `maximize` a Measure, and meet the `goals`.

    In `space`, a range is whole numbers, a list is choices, and a pair of floats is any number between them. `where`
    takes the parameters by name, and says whether a candidate is allowed. `max_runs` is the most replications in all.
    `every`, `by`, `within` and `measures` are for the finalists' experiment, and the rest is as for `sk.experiment`.

    A KeyboardInterrupt carries the answer so far as `.found`.
    """
    if (minimize is None) == (maximize is None):
        raise ModelError("Give either minimize= or maximize=, with a Measure such as an sk.Cost.")
    sign, own = 1 if maximize is None else -1, as_measures(measures)
    name, objective = named_measure(minimize if maximize is None else maximize, own, "to optimize")
    goals = as_goals(goals)
    every = every or next((goal.every for goal in goals if goal.every), None)
    runner = Runner(
        seed, every=every, by=by, within=within, measures={name: objective} | own, goals=goals,
        jobs=jobs, client=client, progress=progress, title="Search", tables=False, lenient=True,
    )  # fmt: skip

    def score(sample: Sample) -> float:
        figure = own_figure(sample, name)
        # An overloaded candidate must not look quick because its long stays never end.
        return sign * float(np.fmax(figure.spread.mean, figure.so_far if sign > 0 else np.nan))

    search = Search(build, space, where, runner, score, max_runs)
    referee = _Referee(search, name, objective, sign)
    with keeping(runner, lambda: referee.so_far(search.belief.ranking[0]) if search.belief.ranking else None):
        search.explore()
        search.confirm(search.contenders())
    return referee.answer()


@dataclass(frozen=True)
class _Referee:
    """Turns a search into its answer."""

    search: Search
    name: str
    objective: Measure
    sign: int

    def answer(self) -> Optimum:
        search, fresh = self.search, self.search.fresh
        labels = {point: search.space.label(point) for point in search.finalists}
        figures = {point: own_figure(fresh.sample(label), self.name) for point, label in labels.items()}
        if not any(each.spread.n for each in figures.values()):
            raise ModelError(
                f"No finalist could be run with a value of {self._about.label}. {effort(search)} "
                "Check that the measure is about something that happens in the run."
            )
        met = [point for point in labels if figures[point].spread.n and not shortcoming(fresh, labels[point])]
        if not met:
            return self._nothing(labels)
        # The least of several equal means would be flattered. So the search's choice stands unless clearly beaten.
        best, better = met[0], "Clearly lower" if self.sign > 0 else "Clearly higher"
        for point in met[1:]:
            if figures[point].verdict(figures[best], 1 - (1 - LEVEL) / (len(met) - 1)) == better:
                best = point
        ties = [point for point in met if point != best and figures[best].verdict(figures[point]) != better]
        kinds = {best: "Best"} | dict.fromkeys(ties, "As good")
        kinds |= {point: "Worse" if point in met else "Goals not met" for point in labels if point not in kinds}

        mean, low, high, n = figures[best].estimate()
        beaten = any(self.sign * (figures[point].spread.mean - mean) < 0 for point in ties)  # by chance alone
        text = f"{labels[best]} {'is the choice for' if beaten else 'has'} "
        text += f"the {'lowest' if self.sign > 0 else 'highest'} {self._about.label}"
        text += f"{' of those that meet the goals' * bool(fresh.goals)}: "
        text += f"{wording.with_interval(mean, low, high, self._about)}, on {n} fresh runs."
        if ties:
            text += f" It cannot be told from {named([labels[point] for point in ties])}."
        if (unfinished := figures[best].unfinished) > MANY_UNFINISHED:
            text += f" That time leaves out the {wording.percent(float(unfinished))} who are unfinished at the end."
        for point in search.finalists[: search.finalists.index(best)]:
            if point not in met and worst(fresh.verdicts(labels[point])).verdict != MISSED:
                text += f" ({labels[point]}) may do better, but is too close to a goal to call."
                break
        return self._optimum(text, best, ties, kinds)

    def _nothing(self, labels: dict[Point, str]) -> Optimum:
        fresh = self.search.fresh
        nearest = sorted(labels, key=lambda point: distance(fresh.verdicts(labels[point])))
        text = f"Nothing that was tried meets the goals. The nearest is {labels[nearest[0]]}. "
        text += shortcoming(fresh, labels[nearest[0]])
        return self._optimum(text, None, [], dict.fromkeys(nearest, "Goals not met"))

    def so_far(self, leader: Point) -> Optimum:
        label = self.search.space.label(leader)
        missed = any(each.verdict == MISSED for each in self.search.runner.verdicts(label))
        text = f"The search was interrupted. The {'nearest to the goals' if missed else 'best'} so far is {label}, "
        return self._optimum(text + "which has not been checked on fresh runs.", None if missed else leader, [], {})

    @property
    def _about(self) -> Description:
        runner = self.search.runner
        blueprint = runner.model(runner.labels[0]).blueprint
        return self.objective.describe(blueprint, self.name)

    def _optimum(self, text: str, best: Point | None, ties: list[Point], kinds: dict[Point, str]) -> Optimum:
        search, space = self.search, self.search.space
        table = table_of(search, list(kinds), lambda sample: own_figure(sample, self.name).estimate())
        return Optimum(
            answer=f"{text} {effort(search)}",
            table=table,
            experiment=search.fresh.experiment(map(space.label, kinds)) if kinds else None,
            best=None if best is None else space.parameters(best),
            ties=list(map(space.parameters, ties)),
            runs_used=search.runs,
            measure=self._about,
            _kinds=list(kinds.values()) or ["Not yet checked"] * int((table["n"].head(_PLOTTED) > 0).sum()),
        )
