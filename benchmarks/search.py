"""`sk.optimize` against Optuna's default sampler: `python -m benchmarks.search [PROBLEM ...] [--seeds N]`.

Optuna gets twice the runs, at 5 replications a trial on common random numbers. A trial that it repeats, or that `where`
rules out, costs it nothing. Each pick is scored by how far its exact objective falls short of the best.
"""

import argparse
import time

import numpy as np

import simkit as sk
from benchmarks.search_problems import PROBLEMS, desks, mean_queue
from simkit.experiments.assignment import Assignment
from simkit.experiments.comparing import own_figure
from simkit.experiments.runner import Runner

WORST = 0.5
"""The gap that is charged for no answer, or for one that misses a goal."""
PER_TRIAL = 5


def gap(problem, pick):
    return WORST if pick is None else min(abs(problem.true(**pick) / problem.best() - 1), WORST)


def ours(problem, seed):
    """The pick, and the CPU seconds spent in the runs and outside them."""
    run, inside = Assignment.run, []

    def timed(assignment, units):
        start = time.process_time()
        batch = run(assignment, units)
        inside.append(time.process_time() - start)
        return batch

    options = {"goals": problem.goals, "where": problem.where, "max_runs": problem.runs, "seed": seed, "jobs": 1}
    options["maximize" if problem.maximize else "minimize"] = problem.objective
    start, Assignment.run = time.process_time(), timed
    try:
        best = sk.optimize(problem.build, problem.space, **options, progress=False).best
    finally:
        Assignment.run = run
    return best, sum(inside), time.process_time() - start - sum(inside)


def optunas(problem, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    runner = Runner(seed, measures={"y": problem.objective}, goals=problem.goals, tables=False, jobs=1, progress=False)
    feasible = {}
    while runner.runs < 2 * problem.runs and len(study.trials) < 2 * problem.runs:
        trial = study.ask()
        pick = {
            name: trial.suggest_int(name, each[0], each[-1])
            if isinstance(each, range)
            else trial.suggest_float(name, *each)
            for name, each in problem.space.items()
        }
        if problem.where and not problem.where(**pick):
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            continue
        if (label := str(pick)) not in runner.labels:
            runner.add({label: problem.build(**pick)})
            runner.extend({label: PER_TRIAL})
        value = float(own_figure(runner.sample(label), "y").spread.mean) * (-1 if problem.maximize else 1)
        shortfalls = [
            goal.shortfall(each.mean) for goal, each in zip(runner.targets, runner.verdicts(label), strict=True)
        ]
        for goal, shortfall in zip(runner.targets, shortfalls, strict=True):
            trial.set_constraint(goal.text, shortfall)
        study.tell(trial, value)
        if max(shortfalls, default=0) <= 0:
            feasible[value, label] = pick
    return feasible[min(feasible)] if feasible else None


def winners_coverage(seeds):
    """How often the winner's interval holds the truth, among 12 candidates that differ only in their random numbers."""

    def build(name):
        return desks({f"{name}": 2}, 100)(**{f"{name}": 4})

    true, inside = 2 + mean_queue(4, 2), sk.Measure("System", "mean_count")
    space = {"name": range(12)}
    found = (
        sk.optimize(build, space, minimize=inside, max_runs=120, seed=seed, jobs=1, progress=False) for seed in seeds
    )
    return np.mean([each.table["low"].iloc[0] <= true <= each.table["high"].iloc[0] for each in found])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PROBLEM", help=f"any of: {' '.join(PROBLEMS)} coverage")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for name in options.names or [*PROBLEMS, "coverage"]:
        if name == "coverage":
            seeds = range(30 * options.seeds)
            print(f"The winner's interval holds the truth in {winners_coverage(seeds):.1%} of {len(seeds)} searches.")
            continue
        problem, seeds = PROBLEMS[name](), range(options.seeds)
        picks, inside, outside = zip(*(ours(problem, seed) for seed in seeds), strict=True)
        own = np.mean([gap(problem, pick) for pick in picks])
        theirs = np.mean([gap(problem, optunas(problem, seed)) for seed in seeds])
        print(
            f"{name:15} simkit {own:6.2%} in {problem.runs} runs, Optuna {theirs:6.2%} in {2 * problem.runs}: "
            f"{'met' if own <= theirs else 'MISSED'}. Runs {np.mean(inside):.1f} s, overhead {np.mean(outside):.1f} s.",
            flush=True,
        )


if __name__ == "__main__":
    main()
