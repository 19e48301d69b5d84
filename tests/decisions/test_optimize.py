import os

import numpy as np
import pandas as pd
import pytest

import simkit as sk
from benchmarks import search_problems


def shop(desks=1, time=4, order="fifo"):
    """Six come at 0. With d desks of 4, they wait 60, 24, 12, 8, 4 or 0 in all."""
    model = sk.Model("Shop", duration=30)
    desk = sk.Process("Desk", time=time, capacity=desks)
    model.connect(sk.Arrivals("In", times=[0] * 6), sk.Queue("Line", order=order), desk, sk.Exit("Out"))
    return model


COST = sk.Cost({"Desk": 1, "Line": 2}, per=1, unit="£")
DESKS = {"desks": range(1, 9)}


def test_the_cheapest_is_found_and_shown():
    # The costs are 150, 108, 114, 136 and so on.
    found = sk.optimize(shop, DESKS, minimize=COST)
    assert (found.best, found.ties) == ({"desks": 2}, [])
    assert found.answer.startswith("desks=2 has the lowest cost: £108")
    assert found.table.sort_values("desks")["mean"].tolist()[:4] == pytest.approx([150, 108, 114, 136])
    assert found.runs_used < 300
    assert found.experiment.scenarios[0] == "desks=2"
    assert "finalists" in found.plot().get_title()


def test_goals_rule_out_the_cheapest(tmp_path):
    found = sk.optimize(shop, DESKS, minimize=COST, goals=[sk.Measure("Line").at_most(1.5)], max_runs=200)
    assert found.best == {"desks": 4}
    assert not found.table.loc["desks=2", "met"]
    page = sk.report(found, tmp_path / "report").read_text(encoding="utf-8")
    assert page.index("desks=4 has the lowest cost of those that meet the goals") < page.index("The model</h2>")


def test_a_goal_that_nothing_meets_names_the_nearest_quickly():
    space = {"desks": range(1, 4), "time": (4.0, 9.0)}
    found = sk.optimize(shop, space, minimize=COST, goals=[sk.Measure("Line").at_most(1)], max_runs=5000)
    assert found.best is None
    assert "The nearest is desks=3, time=4.0" in found.answer
    assert "Mean time in Line must be at most 1 min, but is 2" in found.answer
    assert found.runs_used < 2000


def test_the_finalists_differ_by_more_than_a_hair():
    found = sk.optimize(shop, {"time": (1.0, 4.0)}, minimize=sk.Measure("System"), max_runs=200)
    times = np.sort(found.table.loc[found.table["finalist"], "time"])
    assert times[0] == 1 and len(times) == 3 and np.diff(times).min() > 0.03
    assert "has the lowest mean time in the system: 3.50 min" in found.answer


def test_a_measure_that_never_has_a_value_does_not_use_up_the_runs():
    calls = []
    with pytest.raises(sk.ModelError, match="with a value of"):
        sk.optimize(shop, DESKS, minimize=calls.append, max_runs=2000, jobs=1)
    assert len(calls) < 700


def test_choices_and_real_numbers():
    def distance(result):
        stays = result.stays().query("name == 'Line'")
        return abs(result.summary().loc["Desk", "mean_time"] - 2.5) + (stays["time"].iloc[1] < stays["time"].iloc[5])

    found = sk.optimize(shop, {"time": (1.0, 4.0), "order": ["fifo", "lifo"]}, minimize=distance, max_runs=80)
    assert found.best == {"time": pytest.approx(2.5, abs=0.05), "order": "lifo"}


def test_the_exact_case_of_buffers():
    assert search_problems.line_throughput(3, 4, 2) == pytest.approx(0.68165, abs=1e-5)
    space, made = dict.fromkeys("abc", range(10)), sk.Measure("System", "left")
    options = {"where": lambda a, b, c: a + b + c == 9, "max_runs": 250}
    found = sk.optimize(search_problems.line, space, maximize=made, **options)
    assert tuple(found.best.values()) in {(3, 4, 2), (4, 3, 2), (3, 3, 3)}
    assert found.ties
    assert found.runs_used <= 250
    searched = found.table[~found.table["finalist"]]
    assert searched["n"].min() == 1 < searched["n"].max()


def noisy(name=0):
    return search_problems.desks({f"{name}": 2}, 20)(**{f"{name}": 3})


def test_the_finalists_are_reported_on_replications_that_the_search_never_saw():
    seen = []

    def inside(result):
        seen.append(result.replication)
        return sk.Measure("System", "mean_count")(result)

    found = sk.optimize(noisy, {"name": range(10)}, minimize=inside, max_runs=100, jobs=1)
    final = found.experiment.runs.query("of == 'custom'")
    assert len(seen) == found.runs_used <= 100
    assert not set(seen[: -len(final)]) & set(final["replication"])
    assert found.table["mean"].iloc[0] == pytest.approx(
        final[final["scenario"] == found.table.index[0]]["value"].mean()
    )


def test_the_answer_does_not_depend_on_the_workers():
    inside = sk.Measure("System", "mean_count")
    one, two = (sk.optimize(noisy, {"name": range(20)}, minimize=inside, max_runs=60, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.table, two.table, check_exact=True)
    assert one.answer == two.answer


def test_candidates_that_are_refused_or_deadlock_are_set_aside():
    def build(cards):
        model, card = sk.Model("Cards", duration=20, drain=True), sk.Resource("Cards", capacity=cards)
        steps = sk.Seize("Take", resource=card), sk.Batch("Three", size=3), sk.Process("Oven", time=1)
        end = sk.Unbatch("Apart"), sk.Release("Give", resource=card), sk.Exit("Out")
        model.connect(sk.Arrivals("In", times=[0] * 6), *steps, *end)
        return model

    found = sk.optimize(build, {"cards": [-1, 2, 3, 4]}, minimize=sk.Cost({"Cards": 1}, per=1), max_runs=60)
    assert found.best == {"cards": 3}
    assert "set aside" in found.answer and "cards=2" in found.answer and "cards=-1" in found.answer
    assert found.table["reason"].str.startswith("set aside").sum() == 2


def test_an_overloaded_candidate_does_not_win_on_time():
    def build(stuck):
        model = sk.Model("Shop", duration=100)
        work = sk.Process("Work", time=sk.Cycle([1, 500] if stuck else [5]), capacity=None)
        model.connect(sk.Arrivals("In", times=[0] * 4), work, sk.Exit("Out"))
        return model

    assert sk.optimize(build, {"stuck": [True, False]}, minimize=sk.Measure("System")).best == {"stuck": False}


def test_ctrl_c_keeps_what_was_found():
    calls = []

    def cost(result):
        calls.append(os.getpid())
        if len(calls) > 10:
            raise KeyboardInterrupt
        return COST(result)

    with pytest.raises(KeyboardInterrupt, match="best so far is desks=2") as caught:
        sk.optimize(shop, DESKS, minimize=cost, max_runs=100, jobs=1)
    assert caught.value.found.best == {"desks": 2}
    assert len(caught.value.found.table) == 8
    assert "desks=2" in repr(caught.value.found)
    caught.value.found.plot()


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ({}, {}, "Give the values of each parameter"),
        ({"desks": range(0)}, {}, "has no values"),
        ({"desks": (1, 5)}, {}, r"range\(1, 6\) for whole numbers"),
        ({"desks": 3}, {}, "a list of one"),
        ({"booths": range(3)}, {}, "Its parameters are: desks, time, order"),
        (DESKS, {"where": lambda desks: desks > 99}, "The space is empty"),
        ({"desks": range(1, 10**9), "time": (1.0, 2.0)}, {"where": lambda **_: False}, "The space is empty"),
        (DESKS, {"where": lambda booths: True}, "where= raised"),
        (DESKS, {"maximize": COST}, "either"),
        (DESKS, {"minimize": "Wages"}, "no measure called 'Wages'"),
        (DESKS, {"minimize": sk.Measure("Lines")}, "It has: In, Line"),
        (DESKS, {"minimize": lambda result: None, "max_runs": 30}, "with a value of"),
        (DESKS, {"max_runs": 3}, "from 20"),
        ({"desks": [-1, -2]}, {}, "None of the 2 candidates"),
    ],
)
def test_mistakes_are_named(space, options, message):
    with pytest.raises(sk.ModelError, match=message):
        sk.optimize(shop, space, **{"minimize": COST} | options)


def ward(stay=10.0, rate=1.0, also=1.0):
    model = sk.Model("Ward", duration="2h", start="08:00")
    beds = sk.Process("Beds", time=sk.Exponential(mean=stay * also), capacity=None)
    model.connect(sk.Arrivals("In", rate=rate), beds, sk.Exit("Out"))
    return model


def filling(stay, rate=1):
    """The exact mean number inside in each 20 minutes, from empty."""
    starts = np.arange(0, 120, 20)
    inside = rate * stay * (1 - stay / 20 * (np.exp(-starts / stay) - np.exp(-(starts + 20) / stay)))
    return pd.Series(inside, [f"{8 + each // 60:02}:{each % 60:02}" for each in starts])


INSIDE = sk.Measure("Beds", "mean_count")


def test_calibration_finds_the_stay_behind_the_observations(tmp_path):
    found = sk.calibrate(ward, {"stay": (5.0, 60.0)}, INSIDE, observed=filling(25), every=20, max_runs=300)
    assert found.best["stay"] == pytest.approx(25, rel=0.1)
    assert found.fits
    assert found.periods["observed"].tolist() == filling(25).tolist()
    assert "fits best" in sk.report(found, tmp_path / "report").read_text(encoding="utf-8")


def test_calibration_names_fits_that_the_data_cannot_tell_apart():
    space = {"stay": [10, 20, 40], "also": [0.5, 1, 2]}
    found = sk.calibrate(ward, space, INSIDE, observed=filling(20), every=20, max_runs=400)
    assert {(each["stay"], each["also"]) for each in (found.best, *found.ties)} == {(10, 2), (20, 1), (40, 0.5)}


def test_calibration_says_when_even_the_best_does_not_fit():
    found = sk.calibrate(ward, {"stay": (1.0, 5.0)}, INSIDE, observed=filling(40), every=20, max_runs=60)
    assert not found.fits
    assert "outside the range" in found.answer


def test_calibration_of_a_time():
    observed = pd.Series({0: 12.0, 60: np.nan})
    options = {"observed": observed, "every": 60, "when": "entered", "max_runs": 100}
    assert sk.calibrate(ward, {"stay": [3, 6, 12, 24]}, sk.Measure("Beds"), **options).best == {"stay": 12}
