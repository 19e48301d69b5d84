from math import nan

import pytest

import simkit as sk
from tests.analysis.shops import assert_row, run_line


def three_jobs(**options):
    return run_line([0, 0, 0], sk.Queue("Line"), sk.Process("Desk", time=4), **{"duration": 12} | options)


def test_counts_are_weighted_by_time():
    result = three_jobs()
    assert_row(result.summary().loc["Line"], min_count=0, mean_count=1, max_count=2, mean_time=4, p90_time=7.2)
    assert result.intervals(6).loc["Line", "mean_count"].tolist() == pytest.approx([5 / 3, 1 / 3])


def test_work_that_spans_a_boundary_is_split_at_it():
    times = sk.Cycle([6, 7])
    table = run_line([8, 18], sk.Queue("Line"), sk.Process("Desk", time=times), duration=30).intervals(10)
    assert_row(table.loc["Desk", 10], utilization=0.6, initial=1, entered=1, left=1, remaining=1, oldest=2, mean_time=6)


def test_the_warm_up_is_left_out():
    result = run_line([8, 18], sk.Process("Desk", time=sk.Cycle([6, 7])), duration=20, warmup=10)
    assert_row(result.summary().loc["Desk"], utilization=0.6, initial=1, entered=1, left=1, remaining=1)
    assert result.entities["warmup"].tolist() == [True, False]


def test_a_stay_of_no_length_raises_no_count():
    result = run_line([1], sk.Queue("Line"), sk.Process("Desk", time=4))
    assert_row(result.summary().loc["Line"], entered=1, left=1, max_count=0, max_time=0)


def test_every_interval_has_a_row_and_the_last_may_be_short():
    table = three_jobs(duration=25, start="06:00").intervals("10min").loc["Desk"]
    assert table.index.tolist() == [0, 10, 20]
    assert table["end"].tolist() == [10, 20, 25]
    assert table["clock"].tolist() == ["06:00", "06:10", "06:20"]
    assert_row(table.loc[20], entered=0, max_count=0, mean_time=nan, oldest=nan, utilization=0)


def test_a_drained_run_includes_its_end():
    table = three_jobs(duration=1, drain=True).intervals(4, of="system")
    assert table["left"].tolist() == [0, 1, 2]
    assert table["remaining"].tolist() == [3, 2, 0]


def test_edges_meet_fixed_times_as_they_do_on_paper():
    model = sk.Model("Ticks", duration=3)
    model.connect(sk.Arrivals("In", gap=0.1), sk.Exit("Out"))
    assert sk.run(model).intervals(0.1).loc["In", "entered"].tolist() == [0] + [1] * 29


def test_times_can_be_filed_by_when_the_stay_began():
    table = three_jobs().intervals(6, of="system", when="entered").loc["System"]
    assert table["mean_time"].tolist() == pytest.approx([6, nan], nan_ok=True)


def test_unfinished_entities_show():
    result = run_line([1, 2, 3], sk.Queue("Line"), sk.Process("Desk", time=6), duration=10)
    assert_row(result.summary(of="system").loc["System"], left=1, remaining=2, oldest=8, max_time=6)
    assert_row(result.summary().loc["Line"], remaining=1, oldest=7)


def test_a_fixed_stay_is_within_its_own_length():
    model = sk.Model("Shop", duration=5000)
    model.connect(sk.Arrivals("In", rate=1), sk.Process("Desk", time=2, capacity=None), sk.Exit("Out"))
    result = sk.run(model)
    assert result.summary(within="120s").loc["Desk", "share_within"] == 1
    assert result.summary(within=1.999999).loc["Desk", "share_within"] == 0
    assert "share_within" not in result.summary()


@pytest.mark.parametrize("until", [0, 2, 5])
def test_a_snapshot_before_the_warm_up_ends_counts_only_who_is_there(until):
    model = sk.Model("Shop", duration=20, warmup=5)
    model.connect(sk.Arrivals("In", times=[1]), sk.Process("Desk", time=10), sk.Exit("Out"))
    sim = sk.Simulation(model)
    if until:
        sim.run(until=until)
    result, there = sim.result(), min(until, 1)
    for row in (result.summary().loc["Desk"], result.intervals(1, by="source").loc["Desk"].iloc[0]):
        assert_row(row, initial=there, entered=0, remaining=there, max_count=there, mean_time=nan, utilization=nan)
    assert len(result.entities) == there
    assert len(result.trace()) == len(result.visits) == len(result.stays()) == 2 * there


@pytest.mark.parametrize("time", [sk.Exponential(mean=0.8), sk.Choice({0: 3, 1: 1, 2: 1}), 0.5])
def test_the_quantiles_of_thousands_of_stays_are_those_of_numpy(time):
    model = sk.Model("Long", duration=6000)
    desk = sk.Process("Desk", time=time)
    model.connect(sk.Arrivals("In", gap=sk.Exponential(mean=1)), sk.Queue("Line"), desk, sk.Exit("Out"))
    result = sk.run(model, seed=1)
    summary, stays = result.summary(), result.stays()
    for name, times in stays[stays["counted"]].groupby("name")["time"]:
        found = summary.loc[name, ["min_time", "p50_time", "p90_time", "p95_time", "max_time", "mean_time"]]
        assert found.tolist() == pytest.approx([*times.quantile([0, 0.5, 0.9, 0.95, 1]), times.mean()], rel=1e-12)
