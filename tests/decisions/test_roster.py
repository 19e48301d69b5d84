import itertools
from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure

import simkit as sk
from benchmarks.rosters import erlang_c
from simkit.decisions.rosters.search import RosterSearch

NO_WAIT = sk.Measure("Line", "max_time").at_most(0, every="1h")
PROMPT = sk.Measure("Line", "share_within", within="1min")
HOURS = {"early": (0, 2), "middle": (1, 3), "late": (2, 4), "peak": (1, 2), "day": (0, 4)}
SHIFTS = {name: sk.Shift(f"{8 + on}:00", f"{off - on}h") for name, (on, off) in HOURS.items()}
roster = partial(sk.roster, shifts=SHIFTS, goals=NO_WAIT, max_runs=1500, jobs=1)


def steady(name, needs):
    """Every ten minutes of each hour, so many come. At ten minutes each, that is how many staff spare them a wait."""
    return sk.Arrivals(
        name, times=[t for hour, n in enumerate(needs) for t in range(60 * hour, 60 * hour + 60, 10) for _ in range(n)]
    )


def desk(agents, needs=(2, 5, 3, 1), **run):
    model = sk.Model("Desk", **{"duration": f"{len(needs)}h", "start": "08:00", "drain": True} | run)
    model.connect(steady("In", needs), sk.Queue("Line"), sk.Process("Desk", time=10, capacity=agents), sk.Exit("Out"))
    return model


def centre(agents):
    model = sk.Model("Centre", duration="4h", start="08:00", drain=True)
    calls = sk.Arrivals("Calls", rate=sk.Schedule.blocks([20, 50, 35, 10], every="1h"), per="1h")
    talk = sk.Process("Agents", time=sk.Exponential(mean=4), capacity=agents)
    model.connect(calls, sk.Queue("Line"), talk, sk.Exit("Out"))
    return model


def fewest_hours(needs):
    """By trying every roster."""
    cover = np.array([[on <= hour < off for hour in range(4)] for on, off in HOURS.values()])
    staff = np.array(list(itertools.product(range(max(needs) + 1), repeat=len(HOURS)))) @ cover
    return staff[(staff >= needs).all(axis=1)].sum(axis=1).min()


@pytest.fixture(scope="module")
def found():
    return roster(centre, {"agents": 20}, goals=[PROMPT.at_least(0.8, every="1h")])


@pytest.mark.parametrize("needs", [(2, 5, 3, 1), (4, 1, 1, 6), (1, 1, 7, 2)])
def test_without_chance_it_is_the_cheapest_cover(needs):
    found = roster(partial(desk, needs=needs), {"agents": 20})
    assert found.cost == 20 * fewest_hours(needs) == found.table["cost"].sum()
    staff = found.schedules["agents"].timetable(desk(1).blueprint.clock)
    for hour, need in enumerate(needs):
        on_duty = sum(found.best["agents"][name] for name, (on, off) in HOURS.items() if on <= hour < off)
        assert staff.at(60 * hour) == on_duty >= need


def test_an_early_and_a_short_shift():
    shifts = {"early": sk.Shift("08:00", "8h"), "short": sk.Shift("10:00", "4h")}
    found = roster(partial(desk, needs=(2, 2, 5, 5, 4, 5, 2, 1)), {"agents": 20}, shifts=shifts)
    assert found.best == {"agents": {"early": 2, "short": 3}} and found.cost == 20 * (16 + 12)
    assert found.on_duty["agents"].to_dict() == {0: 2, 120: 5, 360: 2}


def test_a_break_is_paid_and_must_be_covered():
    shifts = {"day": sk.Shift("08:00", "4h", breaks={"2h": "30min"}), "relief": sk.Shift("09:00", "3h")}
    found = roster(partial(desk, needs=(2, 2, 2, 2)), {"agents": 10}, shifts=shifts)
    assert found.best == {"agents": {"day": 2, "relief": 2}} and found.cost == 10 * (8 + 6)


def test_a_roster_that_passes_with_somebody_to_spare_is_trimmed(monkeypatch):
    refine, spare = RosterSearch._refine, np.eye(len(SHIFTS), dtype=int)[0]
    monkeypatch.setattr(RosterSearch, "_refine", lambda search, counts: refine(search, counts) + spare)
    found = roster(desk, {"agents": 20})
    assert found.cost == 20 * fewest_hours((2, 5, 3, 1)) and list(found.experiment.goals["verdict"]) == ["met"]


def test_a_night_shift_is_paid_once_a_day():
    shifts = {"day": sk.Shift("06:00", "12h"), "night": sk.Shift("18:00", "12h")}
    build = partial(desk, needs=([1] * 6 + [2] * 12 + [1] * 6) * 2, start="00:00", drain=False)
    found = roster(build, {"agents": 10}, shifts=shifts)
    assert found.best == {"agents": {"day": 2, "night": 1}} and found.cost == 10 * 3 * 12 * 2


def test_teams_in_series_each_get_what_they_need_from_their_own_shifts():
    def clinic(clerks, nurses):
        model = sk.Model("Clinic", duration="4h", start="08:00", drain=True)
        first, second = sk.Process("Desk", time=0.5, capacity=clerks), sk.Process("Room", time=9, capacity=nurses)
        model.connect(steady("In", (2, 2, 2, 2)), sk.Queue("Line"), first, sk.Queue("Seats"), second, sk.Exit("Out"))
        return model

    goals = [sk.Measure("Line", "max_time").at_most(1, every="1h"), sk.Measure("Seats", "max_time").at_most(0)]
    shifts = {"clerks": {"day": SHIFTS["day"]}, "nurses": {name: SHIFTS[name] for name in ("early", "late")}}
    found = roster(clinic, {"clerks": 10, "nurses": 30}, shifts=shifts, goals=goals)
    assert found.best == {"clerks": {"day": 1}, "nurses": {"early": 2, "late": 2}} and found.cost == 40 + 240


def test_of_two_teams_that_do_the_same_work_the_cheaper_is_hired():
    def build(agency, staff):
        model, line = sk.Model("Desk", duration="4h", start="08:00", drain=True), sk.Queue("Line")
        teams = [sk.Process("Agency", time=10, capacity=agency), sk.Process("Staff", time=10, capacity=staff)]
        model.connect(steady("In", (2, 5, 3, 1)), line)
        model.route(line, sk.FirstOpen(*teams))
        model.connect(teams, sk.Exit("Out"))
        return model

    found = roster(build, {"agency": 25, "staff": 20}, max_runs=4000)
    assert not any(found.best["agency"].values()) and found.cost == 20 * 11


def test_a_random_roster_holds_on_other_seeds_and_has_nobody_to_spare(found):
    def worst(schedule):
        return sk.experiment(centre(schedule), 200, seed=7, goals=[PROMPT.at_least(0.8, every="1h")]).goals.iloc[0]

    assert list(found.experiment.goals["verdict"]) == ["met"] and found.runs_used <= 1500
    assert worst(found.schedules["agents"])["mean"] > 0.8
    for name, count in found.best["agents"].items():
        fewer = {**found.best["agents"], name: count - 1}
        assert not count or worst(sum(n * SHIFTS[each] for each, n in fewer.items()))["low"] < 0.83


def test_workers_do_not_change_the_answer(found):
    again = roster(centre, {"agents": 20}, goals=[PROMPT.at_least(0.8, every="1h")], jobs=2)
    assert (again.best, again.answer) == (found.best, found.answer)


def test_a_goal_for_the_whole_day_costs_no_more_than_one_for_every_hour(found):
    whole = roster(centre, {"agents": 20}, goals=PROMPT.at_least(0.8))
    assert whole.cost < found.cost and list(whole.experiment.goals["verdict"]) == ["met"]


def test_the_plot_and_the_report(found, tmp_path):
    ax = found.plot(Figure().add_subplot())
    assert list(ax.patches[0].get_data().values) == list(found.on_duty["agents"])
    assert np.nanmin(ax.figure.axes[1].lines[0].get_ydata()) > 0.8
    assert f"costs {found.cost:.0f}." in sk.report(found, tmp_path / "report").read_text("utf-8")


@pytest.mark.parametrize(
    "options, reason",
    [
        ({"shifts": {"late": SHIFTS["late"]}}, "No shift of agents is on duty from 08:00 to 10:00"),
        ({"goals": sk.Measure("System").at_most(9)}, "10.0 min|10 min"),
    ],
)
def test_a_goal_that_no_roster_can_meet_is_named_after_few_runs(options, reason):
    found = roster(desk, {"agents": 20}, **options)
    assert (found.best, found.schedules, found.cost) == (None, None, None) and found.runs_used < 100
    assert found.answer.startswith("No roster meets the goal")
    assert any(each in found.answer for each in reason.split("|"))


def test_ctrl_c_keeps_the_most_promising_roster():
    calls = itertools.count()

    def build(agents):
        if next(calls) == 30:
            raise KeyboardInterrupt
        return desk(agents)

    with pytest.raises(KeyboardInterrupt, match="interrupted") as stop:
        roster(build, {"agents": 20})
    found = stop.value.found
    assert found.cost >= 220 and found.experiment is None and "In all" in repr(found)
    assert found.plot(Figure().add_subplot()).patches


@pytest.mark.parametrize(
    "wages, options, message",
    [
        ({}, {}, "hourly wage"),
        ({"agents": "20"}, {}, "wage of 'agents'"),
        ({"agents": 0}, {}, "above 0"),
        ({"agnets": 20}, {}, "Its parameters are: agents"),
        ({"agents": 20}, {"shifts": {}}, "names no shift"),
        ({"agents": 20}, {"shifts": {"early": "08:00"}}, "must be a Shift"),
        ({"agents": 20}, {"shifts": {"pair": 2 * SHIFTS["day"]}}, "one person's hours"),
        ({"agents": 20}, {"shifts": {"agnets": SHIFTS}}, "'agnets' is not one"),
        ({"agents": 20}, {"shifts": dict.fromkeys(range(201), SHIFTS["day"])}, "201 shifts.*sk.limits.shifts"),
        ({"agents": 20}, {"goals": []}, "needs goals="),
        ({"agents": 20}, {"goals": sk.Measure("Lime").at_most(1)}, "called 'Lime'"),
        ({"agents": 20}, {"max_runs": 10}, "too few"),
    ],
)
def test_what_cannot_be_answered_is_refused(wages, options, message):
    with pytest.raises(sk.ModelError, match=message):
        roster(desk, wages, **options)


def test_the_benchmark_staffs_by_erlang_c():
    """At 2 erlangs, 4 and 3 agents make 17.4% and 44.4% of callers wait, and so answer 84.8% and 58.4% in time."""
    assert erlang_c(2) == 4
