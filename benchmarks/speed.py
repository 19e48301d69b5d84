"""simkit against hand-written SimPy and Ciw: building the model, running it and summarizing it."""

from collections import defaultdict
from functools import partial
from statistics import fmean, geometric_mean

import pandas as pd

import simkit as sk
from models import treatment_centre

from .cases import CASES
from .cases.shipped import start_treatment_centre
from .cases.twin import Twin
from .measure import Sheet, best

NAMES = [*CASES, "replications"]
SHORT_REPEATS = 4


def repeat(side, duration, times):
    for seed in range(times):
        side(duration, seed)


def replicate_by_hand(replications):
    """Each component's mean time in each replication, then the mean and standard error of those."""
    means = []
    for seed in range(replications):
        twin, times = Twin(seed), defaultdict(list)
        start_treatment_centre(twin)
        twin.env.run(19 * 60)
        for _, component, entered, left in twin.visits:
            times[component].append(left - entered)
        means.append({component: fmean(stays) for component, stays in times.items()})
    return pd.DataFrame(means).agg(["mean", "sem"])


def replicate(replications):
    return sk.experiment(treatment_centre.build(), replications, jobs=1, progress=False).summary()


def compare_replications(sheet):
    count = 40 if sheet.quick else 200
    replicate(2)  # imports
    ours, theirs = best(partial(replicate, count), partial(replicate_by_hand, count), rounds=1 if sheet.quick else 5)
    note = f"{ours:.2f} s against {theirs:.2f}"
    sheet.show(f"{count} replications of the treatment centre", theirs / ours, "x SimPy", least=2, note=note)


def main(sheet: Sheet) -> None:
    ratios = defaultdict(list)
    for name, case in CASES.items():
        if not sheet.wants(name):
            continue
        sides = [case.by_simkit, case.by_simpy, *filter(None, [case.ciw])]
        case.by_simkit(case.short, 0)  # imports
        runs = [("short", case.short, 2 if sheet.quick else SHORT_REPEATS)]
        if case.long:
            runs.append(("long", max(case.short, case.long / 4) if sheet.quick else case.long, 1))
        for size, duration, times in runs:
            jobs = [partial(repeat, side, duration, times) for side in sides]
            ours, *theirs = best(*jobs, rounds=1 if sheet.quick else 3)
            for cases in ("all", "the four networks") if case.ciw else ("all",):
                ratios[f"{cases}, {size}"].append(theirs[0] / ours)
            for seconds, peer, least in zip(theirs, ("SimPy", "Ciw"), (2.5, 4), strict=False):
                note = f"{ours / times * 1000:.1f} ms against {seconds / times * 1000:.1f}"
                sheet.show(f"{name}, {size}", seconds / ours, f"x {peer}", least=least, note=note)
    for cases, found in sorted(ratios.items()):
        if not sheet.names:  # the target is for the mean of all
            sheet.show(f"geometric mean, {cases}", geometric_mean(found), "x SimPy", least=3, note="the aim is 4")
    if sheet.wants("replications"):
        compare_replications(sheet)
