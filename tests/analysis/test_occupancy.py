from math import nan

import pytest

import simkit as sk
from tests.analysis.shops import assert_row, run_line


@pytest.fixture
def result():
    return run_line(
        [0, 0, 0], sk.Queue("Line", capacity=2, group="Shop"), sk.Process("Desk", time=4, group="Shop"), duration=12
    )


def test_the_share_of_time_with_each_number_inside(result):
    line = result.occupancy("Line")
    assert (line.name, line.index.name) == ("Line", "count")
    assert line.to_dict() == pytest.approx({0: 1 / 3, 1: 1 / 3, 2: 1 / 3})
    assert result.occupancy("Shop").tolist() == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3])
    with pytest.raises(sk.ModelError, match=r"called 'Lien'.*'Line'"):
        result.occupancy("Lien")


def test_occupancy_leaves_out_the_warm_up_and_counts_a_resources_units():
    crew = sk.Resource("Crew", capacity=3)
    result = run_line([0], sk.Process("Desk", time=4, capacity=1, needs={crew: 2}), duration=10, warmup=2)
    assert result.occupancy("Crew").tolist() == [0.75, 0, 0.25]


def test_delay_and_fullness(result):
    assert_row(result.summary().loc["Line"], share_delayed=2 / 3, occupancy=1 / 2, share_full=1 / 3)
    assert_row(result.summary().loc["Desk"], share_delayed=nan, occupancy=1, share_full=1)
    assert_row(result.summary("group").loc["Shop"], share_delayed=1 / 2)  # the third is not through yet


def test_the_chance_of_delay_is_erlangs():
    model = sk.Model("M/M/3", duration=300_000)
    desks = sk.Process("Desks", time=sk.Exponential(mean=10), capacity=3)
    model.connect(sk.Arrivals("In", rate=0.2), sk.Queue("Line"), desks, sk.Exit("Out"))
    result = sk.run(model, seed=1)
    table = result.summary()
    assert [table.loc["Line", "share_delayed"], table.loc["Desks", "share_full"]] == pytest.approx(
        [4 / 9] * 2, abs=0.02
    )
    assert result.occupancy("Desks").tolist() == pytest.approx([1 / 9, 2 / 9, 2 / 9, 4 / 9], abs=0.02)


def test_a_blocked_or_reserved_place_is_occupied_and_closed_time_is_not_full():
    bed = sk.Process("Bed", time=2, capacity=sk.Schedule({0: 1, 10: 0}))
    gate = sk.Process("Gate", time=1, capacity=sk.Schedule({0: 0, 5: 1}))
    row = run_line([0], sk.Path("Walk", time=1), bed, gate, duration=20).summary().loc["Bed"]
    assert_row(row, utilization=0.2, occupancy=0.5, share_full=0.5)


def test_a_group_is_full_when_none_of_its_open_stations_has_room():
    early = sk.Process("Early", time=6, capacity=sk.Schedule({0: 1, 2: 0}), group="Desks")
    late = sk.Process("Late", time=1, group="Desks")
    model, out = sk.Model("Shop", duration=10), sk.Exit("Out")
    model.connect(sk.Arrivals("A", times=[0]), early, out)
    model.connect(sk.Arrivals("B", times=[1, 7]), late, out)
    assert sk.run(model).summary("group").loc["Desks", "share_full"] == pytest.approx(0.2)


def test_a_list_for_within_gives_columns_as_written():
    result = run_line([0, 0, 30, 100], sk.Queue("List"), sk.Process("Clinic", time=500), duration=120)
    table = result.intervals("1h", within=["30min", "1.5h", 120]).loc["List"]
    assert table["share_waiting_within_30min"].tolist() == pytest.approx([1 / 2, 1 / 3])
    assert table["share_waiting_within_1.5h"].tolist() == pytest.approx([1, 2 / 3])
    assert table["share_within_120"].tolist() == pytest.approx([1, nan], nan_ok=True)
    assert "share_within" not in table


def test_calendar_months():
    options = {"duration": 70, "warmup": 2, "time_unit": "d"}
    result = run_line([20, 45, 46], sk.Process("Desk", time=1), start="2024-01-15", **options)
    table = result.intervals("month").loc["Desk"]
    assert table["clock"].str[:10].tolist() == ["2024-01-17", "2024-02-01", "2024-03-01"]
    assert table["entered"].tolist() == [0, 2, 1]
    with pytest.raises(sk.ModelError, match="start"):
        run_line([0], sk.Process("Desk", time=1), **options).intervals("month")
