"""Each benchmark's twins model the same thing as its simkit model."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.cases import CASES
from benchmarks.measure import Sheet

REPLICATIONS = 10
PAIRS = [(name, "by_simpy") for name in CASES] + [(name, "ciw") for name, case in CASES.items() if case.ciw]


def replicate(side, duration):
    tables = [side(duration, seed)[["left", "mean_time"]] for seed in range(REPLICATIONS)]
    return pd.concat(tables).astype(float).groupby(level=0)


@pytest.mark.parametrize(("name", "peer"), PAIRS)
def test_twins_agree_on_throughput_and_mean_times(name, peer):
    case = CASES[name]
    duration = max(case.short, (case.long or 0) / 10)
    ours, theirs = replicate(case.by_simkit, duration), replicate(getattr(case, peer), duration)
    names = theirs.mean().index
    gap = (ours.mean().loc[names] - theirs.mean()).abs()
    error = np.hypot(ours.sem().loc[names], theirs.sem())
    # Four standard errors, since some hundreds of figures are compared.
    assert (gap <= 4 * error + 1e-6).all(axis=None), gap / error


def test_a_figure_on_the_wrong_side_of_its_target_is_counted(capsys):
    sheet = Sheet([], quick=True)
    sheet.show("slow", 2.4, "x", least=2.5)
    sheet.show("large", 1.6, "GiB", most=1.5)
    sheet.show("fast", 2.6, "x", least=2.5)
    assert sheet.missed == 2
    assert capsys.readouterr().out.count("MISSED") == 2


def test_a_quick_refusal_for_the_wrong_reason_is_a_miss():
    sheet = Sheet([], quick=True)
    sheet.show("refusing", 0.1, "s", most=1, sound=False)
    assert sheet.missed == 1


def test_figures_are_gathered_into_markdown_tables(capsys):
    sheet = Sheet([], quick=True, markdown=True)
    sheet.show("Bank", 4, "x", least=5, table="Model", column="long")
    sheet.show("Bank", 6, "x", table="Model", column="short")
    sheet.show("Border", 7, "x", table="Model", column="short")
    sheet.show("Memory", 1.2, "GiB", most=1.5)
    assert sheet.tables().splitlines() == [
        "| Model | long | short |",
        "|---|---|---|",
        "| Bank | 4.00 (missed) | 6.00 |",
        "| Border |  | 7.00 |",
        "",
        "| Measure | Figure | Target |",
        "|---|---|---|",
        "| Memory | 1.20 GiB | at most 1.5 |",
    ]
    assert not capsys.readouterr().out
