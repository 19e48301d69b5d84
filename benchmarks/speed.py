"""simkit against hand-written SimPy and Ciw: building the model, running it and summarizing it."""

import os
from collections import defaultdict
from functools import partial
from statistics import fmean, geometric_mean
from unittest import mock

import pandas as pd

import simkit as sk
from models import treatment_centre

from .cases import CALL_FUNCTIONS, CASES, CORE, FURTHER, title
from .cases.shipped import start_treatment_centre
from .cases.twin import Twin
from .measure import Sheet, best, in_child

SETS = {"core": CORE, "further": FURTHER}
NAMES = [*SETS, *CASES, "replications", "uncompiled"]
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
    ours, theirs = best(partial(replicate, count), partial(replicate_by_hand, count), rounds=sheet.rounds(5))
    note = f"{ours:.2f} s against {theirs:.2f}"
    sheet.show(f"{count} replications of the treatment centre", theirs / ours, "x SimPy", least=5, note=note)


def race(case, size, quick, rounds, peers=("SimPy", "Ciw")):
    """The seconds that one run takes in simkit, and by name in each of the peers that has the model."""
    if size == "short":
        duration, times = case.short, 2 if quick else SHORT_REPEATS
    else:
        duration, times = max(case.short, case.long / 4) if quick else case.long, 1
    sides = {peer: side for peer, side in (("SimPy", case.by_simpy), ("Ciw", case.ciw)) if side and peer in peers}
    case.by_simkit(case.short, 0)  # imports
    jobs = [partial(repeat, side, duration, times) for side in (case.by_simkit, *sides.values())]
    ours, *theirs = (seconds / times for seconds in best(*jobs, rounds=rounds))
    return ours, dict(zip(sides, theirs, strict=True))


def compare(sheet, name, table):
    """Shows how many times as fast as each peer simkit is, and returns those ratios by column."""
    case, ratios = CASES[name], {}
    targets = {"SimPy, long": 4 if name in CALL_FUNCTIONS else 5, "Ciw, long": 12}
    races = {size: race(case, size, sheet.quick, sheet.rounds(3)) for size in ("long", "short") if getattr(case, size)}
    for peer in races["short"][1]:
        for size, (ours, theirs) in races.items():
            column, note = f"{peer}, {size}", f"{ours * 1000:.1f} ms against {theirs[peer] * 1000:.1f} ({name})"
            ratio = ratios[column] = theirs[peer] / ours
            sheet.show(title(name), ratio, "x", least=targets.get(column, 0), note=note, table=table, column=column)
    return ratios


def compare_set(sheet, label, table, targets):
    cases, whole = SETS[label], sheet.wants(label)
    found = [compare(sheet, name, table) for name in cases if whole or sheet.wants(name)]
    for column in ("SimPy, long", "SimPy, short") if whole else ():
        mean = geometric_mean(ratios[column] for ratios in found if column in ratios)
        sheet.show("Geometric mean", mean, "x", least=targets.get(column, 0), table=table, column=column)


def long_ratios(quick):
    races = [race(case, "long", quick, 1, ["SimPy"]) for case in CORE.values() if case.long]
    return [theirs["SimPy"] / ours for ours, theirs in races]


def compare_uncompiled(sheet):
    with mock.patch.dict(os.environ, SIMKIT_INTERPRETED="1"):
        ratios = in_child(long_ratios, sheet.quick)
    label, note = "Uncompiled, geometric mean of the long runs", f"from {min(ratios):.2f} to {max(ratios):.2f}"
    sheet.show(label, geometric_mean(ratios), "x SimPy", least=1, note=note)


def main(sheet: Sheet) -> None:
    compare_set(sheet, "core", "Model", {"SimPy, long": 10, "SimPy, short": 5})
    compare_set(sheet, "further", "Feature", {})
    if sheet.wants("replications"):
        compare_replications(sheet)
    if sheet.wants("uncompiled"):
        compare_uncompiled(sheet)
