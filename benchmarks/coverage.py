"""How often the 95% intervals of pooled figures cover the truth: `python -m benchmarks.coverage [EXPERIMENTS]`.

The model is a bank that opens empty, takes 15 customers an hour for 8 hours, and serves everyone. The true figures
come from 200,000 days of the waiting-time recursion of Kiefer and Wolfowitz, which shares no code with simkit.
"""

import sys

import numpy as np

import simkit as sk

RATE, SERVICE, HOURS, WITHIN, DAYS = 0.25, 10, 8, 5, 200_000
PERIOD = 240, 300


def bank(tellers):
    model = sk.Model("Bank", duration=60 * HOURS, drain=True)
    serve = sk.Process("Tellers", time=sk.Exponential(mean=SERVICE), capacity=tellers)
    model.connect(sk.Arrivals("In", rate=RATE), sk.Queue("Line"), serve, sk.Exit("Out"))
    return model


def true_figures(tellers, days=DAYS):
    """By period (None for the whole day), name and measure."""
    rng, now, free = np.random.default_rng(0), np.zeros(days), np.zeros((days, tellers))
    customers = []
    while len(now):
        now = now + rng.exponential(1 / RATE, len(now))
        now, free = now[now < 60 * HOURS], free[now < 60 * HOURS]
        begins = np.maximum(now, free[:, 0])
        free[:, 0] = begins + rng.exponential(SERVICE, len(now))
        customers.append(np.array([now, begins - now, free[:, 0] - now], dtype=np.float32))
        free.sort(axis=1)
    came, waits, times = np.hstack(customers)
    found = {}
    for period, chosen in ((None, slice(None)), (PERIOD[0], (came >= PERIOD[0]) & (came < PERIOD[1]))):
        for name, stays in (("Line", waits[chosen]), ("System", times[chosen])):
            found[period, name, "mean_time"] = stays.mean(dtype=float)
            found[period, name, "p90_time"] = np.percentile(stays, 90)
        found[period, "Line", "share_within"] = (waits[chosen] <= WITHIN).mean()
    return found


def coverage(experiments, replications=30, days=DAYS):
    """For each figure, the share of the experiments whose interval held its true value."""
    three, four = true_figures(3, days), true_figures(4, days)
    hits = {}
    for seed in range(experiments):
        options = {"seed": seed, "every": PERIOD[1] - PERIOD[0], "within": WITHIN, "when": "entered"}
        study = sk.experiment({3: bank(3), 4: bank(4)}, replications, **options, jobs=1, progress=False)
        summary, intervals, differences = study.summary(), study.intervals(), study.differences(3)
        for (period, name, measure), true in three.items():
            key = "system" if name == "System" else "component", name, measure
            if period is None:
                cases = {
                    "whole day": (summary.loc[3, *key], true),
                    "4 tellers minus 3": (differences.loc[4, *key], four[None, name, measure] - true),
                }
            else:
                cases = {"fifth hour": (intervals.loc[3, *key, period], true)}
            for table, (row, value) in cases.items():
                hits.setdefault((table, name, measure), []).append(row["low"] <= value <= row["high"])
    return {key: np.mean(each) for key, each in sorted(hits.items())}


if __name__ == "__main__":
    for key, share in coverage(int(sys.argv[1]) if len(sys.argv) > 1 else 400).items():
        print(f"{key[0]:20}{key[1]:8}{key[2]:14}{share:.1%}")
