import math
import random

import pytest

import simkit as sk


def shop(times=(0, 0, 0), desks=1, line=None, time=4, kinds="aab", **settings):
    """By default three come at 0 to a desk of 4, in a run of 12: they wait 0, 4 and 8."""
    model = sk.Model("Shop", **{"duration": 12} | settings)
    arrivals = sk.Arrivals("In", times=times, attributes={"kind": sk.Cycle(list(kinds))})
    model.connect(arrivals, line or sk.Queue("Line"), sk.Process("Desk", time=time, capacity=desks), sk.Exit("Out"))
    return model


def judged(model, goal):
    return sk.experiment(model, 2, goals=[goal]).goals.iloc[0]


def test_a_measure_is_a_figure_of_the_tables():
    result = sk.run(shop())
    assert sk.Measure("Line", "mean_time")(result) == 4
    assert sk.Measure("Line", "share_within", within="4min")(result) == pytest.approx(2 / 3)
    assert sk.Measure("Line", "mean_time", only={"kind": "b"})(result) == 8
    assert sk.Measure("Line", "entered", only={"kind": "c"})(result) == 0
    assert math.isnan(sk.Measure("Line", "mean_time", only={"kind": "c"})(result))
    assert sk.Measure(lambda result: result.end)(result) == 12


def test_a_measure_of_stays_is_pooled_as_the_tables_are(station):
    measures = {"wait": sk.Measure("Line"), "slow": sk.Measure("System", "p90_time")}
    summary = sk.experiment(station(3), 8, measures=measures).summary().loc["Bank"]
    for name, key in (("wait", ("component", "Line", "mean_time")), ("slow", ("system", "System", "p90_time"))):
        assert summary.loc["custom", name, name].tolist() == pytest.approx(summary.loc[key].tolist())


def test_a_cost_and_its_parts():
    cost = sk.Cost({"Desk": 30, "Line": 15}, per="1h", each={"Out": 1})
    assert cost(sk.run(shop())) == pytest.approx(11)
    parts = sk.experiment(shop(), 2, measures={"Cost": cost}).breakdown("Cost").loc["Shop", "mean"]
    assert parts.to_dict() == pytest.approx({"Desk": 6, "Line": 3, "Out": 2})


def test_a_resource_has_measures_and_a_cost():
    model, clerks = sk.Model("Shop", duration=12), sk.Resource("Clerks", capacity=2)
    model.connect(sk.Arrivals("In", times=[0]), sk.Process("Desk", time=6, needs=clerks, capacity=1), sk.Exit("Out"))
    assert sk.Measure("Clerks", "utilization")(sk.run(model)) == 0.25
    assert sk.Cost({"Clerks": 30}, per="1h")(sk.run(model)) == pytest.approx(12)


def test_a_name_with_a_star_stands_for_several_components():
    assert sk.Cost({"Des*": 1}, per=1, each={"*": 1})(sk.run(shop())) == pytest.approx(12 + 3 + 3 + 3 + 2)


def test_a_cost_leaves_out_the_warm_up():
    assert sk.Cost({"Desk": 1, "Line": 1}, per=1)(sk.run(shop(warmup=4))) == pytest.approx(8 + 4)


def test_overtime_and_paid_breaks():
    # The first job runs 10 min into the break, and the second 20 min past the end of the shift.
    shift = sk.Shift("08:00", "2h", breaks={"1h": "30min"})
    model = shop([40, 110], 2 * shift, time=30, duration="3h", start="08:00")
    assert sk.Cost({"Desk": 60}, per="1h", overtime=1.5)(sk.run(model)) == pytest.approx(2 * 120 + 1.5 * 20)


def test_breaks_are_paid_however_long_a_drain_lasts():
    shift = sk.Shift("08:00", "2h", breaks={"1h": "30min"}, repeat=True)
    model = shop([0], 2 * shift, time="20d", duration="3h", start="08:00", drain=True)
    assert sk.Cost({"Desk": 60}, per="1h", overtime=0)(sk.run(model)) == pytest.approx(20 * 2 * 120)


@pytest.mark.parametrize("time", [1, 70, 100])
def test_a_shift_is_paid_to_its_end_though_the_drain_ends_sooner(time, tmp_path):
    shift = sk.Shift("08:00", "2h", breaks={"90min": "20min"})
    sk.run(shop([0], 2 * shift, time=time, duration="1h", start="08:00", drain=True)).save(tmp_path / "run.parquet")
    assert sk.Cost({"Desk": 60}, per="1h")(sk.load(tmp_path / "run.parquet")) == pytest.approx(2 * 120)


def test_a_cost_may_name_what_only_some_scenarios_have():
    models = {"old": shop(), "new": shop(line=sk.Queue("Lounge"))}
    summary = sk.experiment(models, 2, measures={"Cost": sk.Cost({"Lounge": 2}, per=1)}).summary()
    assert summary.xs("Cost", level="measure")["mean"].tolist() == pytest.approx([0, 24])


def test_verdicts(alternating):
    # The stays last 2, 4 and 6, so the interval of their mean is 0 to 8.97.
    time = sk.Measure("Tellers")
    goals = sk.experiment(alternating(2, 4, 6), 3, goals=[time.at_most(9), time.at_most(5), time.at_least(9)]).goals
    assert goals["verdict"].tolist() == ["met", "too close", "missed"]
    assert goals.index[0] == ("Bank", "mean time in Tellers must be at most 9 min")
    assert goals["mean"].tolist() == [4, 4, 4]


def test_goals_that_read_alike_are_kept_apart():
    goals = [sk.Measure(lambda result: 2).at_most(1), sk.Measure(lambda result: 0).at_most(1)]
    assert sk.experiment(shop(), 2, goals=goals).goals["verdict"].tolist() == ["missed", "met"]


def test_a_stay_belongs_to_the_period_in_which_it_began():
    found = judged(shop([4, 4, 4], duration=20, start="08:00"), sk.Measure("Line").at_most(3, every=5))
    assert (found["mean"], found["verdict"]) == (4, "missed")
    assert "08:00" in found["where"]


def test_a_goal_by_class_and_from_a_start():
    wait = sk.Measure("Line")
    assert judged(shop(), wait.at_most(5, by="kind"))[["mean", "where", "verdict"]].tolist() == [8, "for b", "missed"]
    model = shop([0, 0, 0, 20], duration=30, start="08:00")
    assert [judged(model, wait.at_most(1, start=each))["verdict"] for each in (None, "08:15")] == ["missed", "met"]


def test_a_goal_counts_the_wait_outside_a_full_queue(tmp_path):
    model = shop(line=sk.Queue("Line", capacity=1), time=10, duration=40)
    assert judged(model, sk.Measure("Line").at_most(9))[["mean", "verdict"]].tolist() == [10, "missed"]
    assert judged(model, sk.Measure("Line", "share_within", within=10).at_least(0.9))["mean"] == pytest.approx(2 / 3)
    for source in (sk.run(model), sk.experiment(model, 2, within=10)):
        assert "At Line, 66.7% wait no more" in sk.report(source, tmp_path / "r", within=10).read_text(encoding="utf-8")


def test_a_full_queue_does_not_pass_for_enough_tellers(station):
    # The load is 3, so 2 or 3 tellers never catch up.
    def build(servers):
        arrivals, time = {"rate": 1.5}, sk.Exponential(mean=2)
        return station(servers, arrivals=arrivals, time=time, line={"capacity": 3}, duration="8h")

    options = {"name": "Line", "measure": "share_within", "within": 5, "at_least": 0.8, "replications": 10}
    assert sk.smallest(build, "servers", range(2, 6), **options).value == 4


def test_a_goal_judges_the_whole_wait_of_those_who_overflow():
    # They wait 0, 3 and 8: the second and third move to another line after 1.
    second, out = sk.Queue("Second"), sk.Exit("Done")
    model = shop([0, 1, 1], line=sk.Queue("Line", patience=1, renege_to=second), time=9, duration=30)
    model.connect(second, sk.Process("Help", time=5, capacity=sk.Schedule({0: 0, 4: 1})), out)
    assert judged(model, sk.Measure("Line", "share_within", within=3).at_least(0.6))["verdict"] == "met"
    assert judged(model, sk.Measure("Line").at_most(2))["mean"] == pytest.approx(11 / 3)


def test_smallest_takes_several_goals():
    goals = [sk.Measure("Line").at_most(2), sk.Measure("Line", "max_time").at_most(1)]
    found = sk.smallest(lambda desks: shop(desks=desks), "desks", range(1, 5), goals=goals, replications=2)
    assert found.value == 3
    assert found.experiment.goals["verdict"].tolist() == ["missed", "missed", "met", "missed", "met", "met"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sk.Measure("Line", "wait"), "no measure called 'wait'"),
        (lambda: sk.Measure("Line", "share_within"), "within="),
        (lambda: sk.Measure(len, better="more"), "higher"),
        (lambda: sk.Measure(len).at_most(1, every=5), "whole run"),
        (lambda: sk.Measure("Desk", "utilization").at_most(80), "80% is 0.8"),
        (lambda: sk.Measure("Lines")(sk.run(shop())), "It has: In, Line"),
        (lambda: sk.Cost({"Desk": "30"}, per=1), "a number for each name"),
        (lambda: sk.Cost({"Desks": 30}, per=1)(sk.run(shop())), "called 'Desks'"),
        (lambda: sk.experiment(shop(), goals=[sk.Measure("Line")]), "list of goals"),
        (lambda: sk.experiment(shop(), goals=sk.Measure("Line").at_most(1, start=12)), "before the end"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(sk.ModelError, match=message):
        make()


def test_a_cleared_line_has_nobody_overdue():
    on_time = sk.Measure("Line", "share_waiting_within", within=2).at_least(0.92)
    assert judged(shop(duration=6), on_time)[["mean", "verdict"]].tolist() == [0, "missed"]
    assert judged(shop(), on_time)[["mean", "verdict"]].tolist() == [1, "met"]
    # At 6 only the third is in line, and a second desk has taken it by then.
    assert sk.smallest(lambda desks: shop(desks=desks, duration=6), "desks", [1, 2, 3], goals=on_time).value == 2
    misspelt = sk.Measure("Line", "share_waiting_within", within=2, only={"kind": "B"}).at_least(0.92)
    assert "has no value" in judged(shop(), misspelt)["reason"]


def test_goals_are_in_the_words_of_the_report():
    goal = sk.Measure("Line", "share_within", within=1).at_least(0.5, every="month")
    found = judged(shop(time_unit="w", start="2027-01-04"), goal)
    assert found.name[1] == "share within 7 days at Line must be at least 50% in every month"
    assert (found["where"], found["reason"]) == ("during 2027-01-04 to 2027-01-31", "misses the goal")


@pytest.mark.parametrize("room", [None, 1, 0])
def test_those_still_waiting_outside_a_full_line_count(room):
    """At 7 one is in service, two have waited 7 and one has waited 1."""
    model = shop([0, 0, 0, 0, 6], line=sk.Queue("Line", capacity=room), duration=7)
    on_time = sk.Measure("Line", "share_waiting_within", within=2).at_least(0.9)
    assert judged(model, on_time)["mean"] == pytest.approx(1 / 3)
    assert judged(model, sk.Measure("Line", "oldest").at_most(2))[["mean", "verdict"]].tolist() == [7, "missed"]


@pytest.mark.parametrize("room", [None, 1, 0])
@pytest.mark.parametrize(("start", "oldest"), [(None, 15), (9, 14)])
def test_they_count_in_every_period_though_the_line_is_later_cleared(room, start, oldest):
    """Five come at 0 and wait 0, 4, 8, 12 and 16, the last of them outside until 12 or 16. Periods are of 5."""
    model = shop([0] * 5, line=sk.Queue("Line", capacity=room), duration=30)
    goal = sk.Measure("Line", "oldest").at_most(2, every=5, start=start)
    assert judged(model, goal)[["mean", "verdict"]].tolist() == [oldest, "missed"]
    goal = sk.Measure("Line", "share_waiting_within", within=13).at_least(0.9, every=5, start=start)
    assert judged(model, goal)[["mean", "verdict"]].tolist() == [0, "missed"]


@pytest.mark.parametrize("room", [1, 0])
@pytest.mark.parametrize(
    "measure", [sk.Measure("Line", "oldest"), sk.Measure("Line", "share_waiting_within", within=3)]
)
def test_in_each_period_and_class_a_short_line_has_those_still_waiting_in_an_endless_one(room, measure):
    times = sorted(random.Random(1).choices(range(60), k=25))
    endless, short = (
        sk.run(shop(times, line=sk.Queue("Line", capacity=each), time=3, duration=70, warmup=10))
        for each in (None, room)
    )
    goal = measure.at_most(1, every=4, by="kind")
    _, by_kind = goal.read(short, goal.target(short.blueprint), "goal").values()
    table = endless.intervals(4, by="kind", within=3).loc["Line", measure.measure]
    expected = table.fillna(0 if measure.measure == "oldest" else 1)
    assert by_kind.values[..., 0].ravel().tolist() == pytest.approx(expected.tolist())


def test_a_goal_judges_a_backlog_in_the_first_period():
    """Two have waited 7 already, and are served at 0 and 4."""
    model = shop([10], line=sk.Queue("Line", initial=sk.Initial(2, {"elapsed": 7})))
    assert judged(model, sk.Measure("Line").at_most(1, every=2))["mean"] == 9
