"""Where a machine's time goes, and the tables of steps, parts, stock and vehicles."""

from math import nan

import pytest

import simkit as sk
from tests.analysis.shops import assert_row, run_line


def messages(result, entity=None):
    return result.trace(entity)["message"].tolist()


def test_a_machine_that_waits_for_its_operator():
    operator = sk.Resource("Operator", capacity=1)
    mill = sk.Process("Mill", time=[sk.Step("Load", 1, needs=operator), sk.Step("Run", 8)], capacity=2)
    result = run_line([0, 0], mill, duration=10)
    assert_row(result.summary().loc["Mill"], utilization=18 / 20, no_staff=1 / 20, occupancy=19 / 20, oee=18 / 20)
    steps = result.summary("step")
    assert_row(steps.loc["Mill: Load"], entered=2, left=2, mean_time=1, max_count=1)
    assert_row(steps.loc["Mill: Run"], entered=2, left=1, mean_time=8, max_count=2)
    assert_row(steps.drop(["Mill: Load", "Mill: Run"]).iloc[0], left=2, mean_time=0.5)
    assert 'Entity 1 begins "Run" in Mill' in messages(result)


def test_wrap_up_is_work_and_no_part_of_the_stay():
    result = run_line(
        [0, 0], sk.Process("Agent", time=4, wrap_up=2), duration=12, attributes={"kind": sk.Cycle(["a", "b"])}
    )
    assert_row(result.summary().loc["Agent"], utilization=1, mean_time=4, mean_count=8 / 12, share_full=1)
    assert result.summary(by="kind").loc["Agent", "utilization"].tolist() == [0.5, 0.5]


def test_a_changeover_is_part_of_utilization_and_not_of_oee():
    changeover = sk.Changeover("kind", {("a", "b"): 5, ("b", "a"): 9})
    mill = sk.Process("Mill", time=1, changeover=changeover)
    result = run_line([0, 0, 0], mill, duration=20, attributes={"kind": sk.Cycle(["a", "b"])})
    assert_row(result.summary().loc["Mill"], utilization=17 / 20, setup=14 / 20, oee=3 / 20)


def test_a_machine_is_down_while_it_waits_for_the_crew():
    fitter = sk.Resource("Fitter", capacity=1)
    mill = sk.Process("Mill", time=10, capacity=2, failures=sk.Failures(6, 5, needs=fitter))
    result = run_line([0, 0], mill, duration=25)
    assert_row(result.summary().loc["Mill"], utilization=20 / 50, down=15 / 50, no_staff=0)
    assert sorted(result.summary("step")["mean_time"]) == [2.5, 5]
    assert messages(result).count("A repair takes one of Fitter") == 2


def test_a_planned_stop_is_maintenance():
    mill = sk.Process("Mill", time=4, failures=sk.Failures(2, 3, clock="count", planned=True))
    result = run_line([0, 0, 0], mill, duration=20)
    assert_row(result.summary().loc["Mill"], utilization=12 / 20, maintenance=3 / 20, down=0, share_full=15 / 20)


def bicycles(wheel_times):
    model, wheels = sk.Model("Bicycles", duration=20), sk.Queue("Wheels")
    model.connect(sk.Arrivals("Frames", times=[0, 0]), sk.Process("Fit", time=3, consumes={wheels: 2}), sk.Exit("Out"))
    model.connect(sk.Arrivals("Rims", times=wheel_times), wheels)
    return sk.run(model)


def test_parts_are_never_counted_as_products():
    result = bicycles([1, 2, 3, 7])
    system = result.summary("system", within=6).loc["System"]
    assert_row(system, left=6, finished=2, used=4, mean_time=7.5, share_within=0.5)
    assert_row(result.summary().loc["Wheels"], left=4, used=4, mean_time=5 / 4)
    assert result.stays("system", by="outcome")["outcome"].tolist() == ["served"] * 2 + ["used"] * 4
    assert result.entities["counted"].tolist() == [True] * 2 + [False] * 4
    assert messages(result, 2)[-1] == "Entity 2 is used up as a part in Fit"


def test_a_spare_part_is_not_late():
    table = bicycles([1, 2, 3, 7, 8]).measure("system", within=10, whole=True)
    assert (table["remaining"].item(), table["share_within"].item()) == (0, 1)
    system = bicycles([1, 2, 3, 7, 8]).summary("system", within=1).loc["System"]
    assert system["remaining"] == 1
    assert system[["oldest", "share_waiting_within"]].isna().all()


def test_what_a_process_produces_has_it_as_its_source():
    model, yard = sk.Model("Port", duration=10), sk.Queue("Yard")
    model.connect(sk.Arrivals("Ships", times=[0]), sk.Process("Unload", time=2, produces={yard: 3}), sk.Exit("Sea"))
    model.connect(yard, sk.Process("Crane", time=1), sk.Exit("Road"))
    times = sk.run(model).summary("system", by="source").loc["System", "mean_time"]
    assert times.to_dict() == {"Ships": 2, "Unload": 2}


def shop_with_stock():
    shelf = sk.Stock("Shelf", initial=5, reorder_at=2, up_to=8, lead_time=4)
    model = sk.Model("Shop", duration=10)
    model.connect(
        sk.Arrivals("In", times=[1, 2], attributes={"wants": sk.Cycle([3, 4])}),
        sk.Process("Pick", time=0, consumes={shelf: sk.Attribute("wants")}),
        sk.Exit("Out"),
    )
    return model


def test_the_table_of_stock():
    # 5 until 1, and 2 until the 6 that were ordered come at 5. The waiting 4 then leave 4.
    result = sk.run(shop_with_stock())
    assert result.summary("stock").loc["Shelf"].to_dict() == pytest.approx(
        {"initial": 5, "entered": 6, "left": 7, "remaining": 4, "min_count": 2, "mean_count": 3.3, "max_count": 5}
        | {"share_empty": 0, "orders": 1}
    )
    halves = result.intervals(5, "stock").loc["Shelf", ["initial", "entered", "left", "remaining", "mean_count"]]
    assert halves.to_numpy().tolist() == [[5, 0, 3, 2, 2.6], [2, 6, 4, 4, 4]]
    split = result.summary("stock", by="wants")
    assert split["left"].tolist() == [0, 3, 4]
    assert split["mean_count"].tolist() == pytest.approx([3.3, nan, nan], nan_ok=True)
    assert messages(result, 1).count("Shelf gives 4 to entity 1, and stands at 4") == 1


def test_stock_in_an_experiment():
    table = sk.experiment(shop_with_stock(), 2, every=5, by="wants", jobs=1).summary(split=False)
    assert table.loc[("Shop", "stock", "Shelf", "mean_count"), "mean"] == pytest.approx(3.3)


def test_a_vehicle_travels_empty_for_part_of_its_utilization():
    agv = sk.Resource("AGV", capacity=1, home="A", travel={("A", "B"): 2})
    haul = sk.Transport("Haul", needs=agv, origin="A", destination="B")
    result = run_line([0, 0], haul, duration=10, attributes={"kind": sk.Cycle(["a", "b"])})
    assert_row(result.summary("resource").loc["AGV"], utilization=0.6, travelling=0.2)
    assert result.summary("resource", by="kind")["travelling"].tolist() == pytest.approx([0, 0.2])
    assert "Unit 0 of AGV sets off from B to A for entity 1" in messages(result, 1)


def test_a_load_on_a_conveyor_is_ready_once_it_could_have_reached_the_end():
    gate = sk.Process("Gate", time=0, capacity=sk.Schedule({0: 0, 20: 1}))
    visits = run_line([0, 0], sk.Conveyor("Belt", length=6, speed=1, spacing=2), gate).visits
    assert visits.query("component == 'Belt'")[["ready", "left"]].to_numpy().tolist() == [[6, 20], [8, 22]]


def test_parts_that_spoil_or_are_scrapped_are_no_lost_products(tmp_path):
    model, bin_ = sk.Model("Bakery", duration=20), sk.Exit("Bin", lost=True)
    dough, mixer = sk.Queue("Dough", patience=3, renege_to=bin_), sk.Process("Mixer", time=0)
    model.connect(sk.Arrivals("Flour", times=[0, 0, 4]), mixer, sk.Cycle([bin_, dough, dough]))
    model.connect(sk.Arrivals("Orders", times=[5]), sk.Process("Oven", time=1, consumes={dough: 1}), sk.Exit("Out"))
    system = sk.run(model).summary("system", within=10).loc["System"]
    assert_row(system, finished=1, used=1, lost=2, share_within=1, mean_time=1)
    page = sk.report(model, tmp_path, replications=2, jobs=1).read_text(encoding="utf-8")
    assert "2 parts are lost" in page and "unserved." not in page
