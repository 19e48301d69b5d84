"""`sk.roster` against Erlang C with an integer program: `python -m benchmarks.rosters [SEEDS] [CASE ...]`.

Each case is a centre that is open from 08:00 to 20:00 with about 30 agents at its peak, and 20 kinds of shift. It must
answer 80% of calls within 20 seconds in every half hour. Both rosters get the same test: no half hour is below 80%
over 1,000 days from a seed that neither has seen.
"""

import sys
import time
from functools import partial

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.stats import poisson

import simkit as sk
from simkit.experiments.judging import cells
from simkit.experiments.runner import Runner

TALK, WITHIN, SHARE, WAGE, SECONDS = 5, 1 / 3, 0.8, 20, 30
PEAKED = [50, 70, 100, 125, 145, 150, 145, 135, 120, 115, 120, 130, 135, 130, 120, 105, 90, 80, 70, 60, 55, 50, 45, 40]
RISING = np.linspace(100, 150, 24).round().tolist()
LUNCH = [45, 50, 60, 70, 85, 100, 120, 140, 155, 150, 130, 110, 100, 95, 95, 100, 110, 120, 130, 135, 125, 105, 85, 70]
STARTS = {8: range(0, 9, 2), 6: range(0, 13, 2), 4: [0, 2, 4, 6, 8, 12, 14, 16]}
"""For each length in hours, the half hours after 08:00 at which such a shift may start."""
HOURS = [(start, hours) for hours, starts in STARTS.items() for start in starts]
SHIFTS = {f"{8 + start // 2:02}:00 {hours}h": sk.Shift(f"{8 + start // 2}:00", f"{hours}h") for start, hours in HOURS}
GOAL = sk.Measure("On hold", "share_within", within="20s").at_least(SHARE, every="30min")


def centre(calls, patience, agents):
    model = sk.Model("Centre", duration="12h", start="08:00", drain=True)
    leaving = {"patience": sk.Exponential(mean=patience), "renege_to": sk.Exit("Hung up")} if patience else {}
    model.connect(
        sk.Arrivals("Calls", rate=sk.Schedule.blocks(calls, every="30min"), per="30min"),
        sk.Queue("On hold", **leaving),
        sk.Process("Agents", time=sk.Exponential(mean=TALK), capacity=agents),
        sk.Exit("Answered"),
    )
    return model


CASES = {
    "peaked": (PEAKED, None),
    "rising": (RISING, None),
    "hang-ups": (PEAKED, 2),
    "lunch": (LUNCH, None),
    "falling": (RISING[::-1], None),
}
"""The calls in each half hour, and the callers' mean patience in minutes. The search was not tuned on the last two."""


def erlang_c(load):
    """The fewest agents who meet the service level in a steady state, at an offered load in erlangs."""
    agents = int(load) + 1
    while True:
        blocked = poisson.pmf(agents, load) / poisson.cdf(agents, load)
        waits = blocked / (1 - load / agents * (1 - blocked))
        if 1 - waits * np.exp(-(agents - load) * WITHIN / TALK) >= SHARE:
            return agents
        agents += 1


def planned(calls):
    """The planner's roster and its cost: Erlang C for each half hour, then the cheapest shifts that cover that."""
    cover = [[start <= period < start + 2 * hours for start, hours in HOURS] for period in range(len(calls))]
    needs = LinearConstraint(np.array(cover, float), [erlang_c(each / 30 * TALK) for each in calls])
    found = milp([WAGE * hours for _, hours in HOURS], integrality=1, constraints=needs)
    return sum(round(count) * shift for count, shift in zip(found.x, SHIFTS.values(), strict=True)), round(found.fun)


def worst_period(model, days=1000):
    with Runner(seed=987_654, goals=[GOAL], tables=False, progress=False) as runner:
        runner.add({"": model})
        runner.extend({"": days})
    return np.nanmin(cells(runner.targets[0], runner.sample(""), 0).estimate.mean)


def main(seeds=10, names=CASES):
    """Print each roster, and return how many targets were missed."""
    missed = 0
    for name in names:
        build = partial(centre, *CASES[name])
        schedule, theirs = planned(CASES[name][0])
        passes = (level := worst_period(build(schedule))) >= SHARE
        print(f"{name:9} Erlang C  cost {theirs:,}  worst half hour {level:.1%}  {'passes' if passes else 'fails'}")
        for seed in range(seeds):
            began = time.perf_counter()
            found = sk.roster(build, {"agents": WAGE}, shifts=SHIFTS, goals=[GOAL], seed=seed, progress=False)
            seconds = time.perf_counter() - began
            cost, level = (found.cost, worst_period(build(**found.schedules))) if found.best else (np.inf, 0)
            misses = [seconds > SECONDS, level < SHARE, passes and cost > theirs]
            missed += sum(misses)
            print(
                f"{name:9} seed {seed:<4} cost {cost:,.0f}  worst half hour {level:.1%}  {found.runs_used:,} runs in "
                f"{seconds:.1f} s{'  MISSED' * any(misses)}",
                flush=True,
            )
    return missed


if __name__ == "__main__":
    sys.exit(int(main(int(sys.argv[1]) if len(sys.argv) > 1 else 10, sys.argv[2:] or CASES) > 0))
