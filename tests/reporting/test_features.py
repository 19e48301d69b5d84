"""What the report says of overflow, lanes, starting states, machines, parts, stock and vehicles, worked out by hand."""

import pandas as pd
import pytest

import simkit as sk
from tests.reporting.cases import line, said, words

DASH = "\N{EN DASH}"


def at(*times):
    return sk.Arrivals("In", times=list(times))


def written(model, folder, **options):
    """The text of a model's report, and a reader of its charts' numbers."""
    text = words(sk.report(model, folder, replications=2, jobs=1, **options))
    return text, lambda name: pd.read_csv(folder / f"plots/{name}.csv", index_col=0)


def test_overflow_is_counted_and_is_no_loss():
    own, flex = sk.Process("Own", time=10), sk.Process("Flex", time=10)
    text = said(line(sk.Queue("Line"), sk.FirstOpen(own, sk.After(4, flex)), arrivals=at(0, 0, 0), duration=30))
    assert text["Moving over"] == "From Line, 1 (33.3%) overflows to a second choice."
    assert "Lost" not in text


def test_lane_changes_are_counted_and_do_not_shorten_the_wait():
    # The third waits 2 in the first lane, and 1 more in the second. The fourth waits 2.
    model, out = sk.Model("Lanes", duration=20), sk.Exit("Out")
    lanes = [sk.Queue("Left"), sk.Queue("Right")]
    for number, lane in enumerate(lanes, 1):
        model.connect(lane, sk.Process(f"Till {number}", time=sk.Attribute("work")), out)
    arrivals = sk.Arrivals("In", times=[0] * 4, attributes={"work": sk.Cycle([10, 2, 1, 1])})
    model.route(arrivals, sk.Shortest(lanes, switch=2))
    text = said(model)
    assert text["Moving over"] == "The 4 who join Left and Right change lanes once between them."
    assert "a mean wait of 1.25 min" in text["Waiting"]


def test_a_backlog_is_followed_until_it_is_cleared():
    model = sk.Model("Clinic", duration=40)
    model.connect(sk.Queue("List", initial=6), sk.Process("Doctor", time=5), sk.Exit("Out"))
    text = said(model, every=10)
    assert "0 arrive (besides 6 there at the start) and 6 finish" in text["Overall"]
    assert text["Backlog"].startswith("List starts with 6 waiting, and ends with 0.")
    assert text["Backlog"].endswith(f"It is first cleared during the period 20{DASH}30 min.")


def test_a_closed_loop_has_a_report(tmp_path):
    model, first = sk.Model("Loop", duration=60), sk.Queue("Pallets", initial=2)
    model.connect(first, sk.Process("Cut", time=2), sk.Queue("Between"), sk.Process("Weld", time=3), first)
    text, _ = written(model, tmp_path)
    assert "2 go round, and none leave." in text and "The bottleneck is Weld" in text and "nan" not in text.split()
    assert "Jobs per hour at Weld 19" in text and "Unfinished" not in text


def test_a_ward_has_its_occupancy(tmp_path):
    _, numbers = written(line(sk.Bag("Ward", time=10, capacity=5), arrivals=at(0, 0, 5), duration=20), tmp_path)
    assert numbers("occupancy-ward").iloc[:, 0].tolist() == [25, 25, 25, 25]


def test_parts_are_in_store_and_are_not_products(tmp_path):
    wheels, model = sk.Queue("Wheels"), sk.Model("Bikes", duration=20)
    model.connect(sk.Arrivals("Supply", times=[1, 2, 3, 7, *[8] * 50]), wheels)
    model.connect(at(0, 0), sk.Queue("Frames"), sk.Process("Fit", time=3, consumes={wheels: 2}), sk.Exit("Out"))
    text, numbers = written(model, tmp_path, every=10)
    assert "2 finish in 20 min, which is 6 per hour, using 4 parts. They take 7.50 min on average" in text
    assert "The only queue is at Frames" in text and "Nobody is left inside at the end." in text
    assert "Stores of parts Store Added Used as parts" in text and "Wheels 54 4" in text
    assert numbers("parts-in-store-by-period").iloc[1, 0] == 50
    assert numbers("system-throughput").iloc[:, 0].tolist() == [6, 6]


def test_stock_is_shown_over_time(tmp_path):
    # 5 until time 1, 2 until 5, and then the delivery of 6 less the waiting demand of 4. Another comes at 6.
    stock = sk.Stock("Bolts", initial=5, reorder_at=2, up_to=8, lead_time=4)
    arrivals = sk.Arrivals("In", times=[1, 2], attributes={"want": sk.Cycle([3, 4])})
    issue = sk.Process("Issue", time=0, consumes={stock: sk.Attribute("want")})
    text, numbers = written(line(sk.Queue("Line"), issue, arrivals=arrivals, duration=10), tmp_path, every=5)
    assert "Bolts never runs out. It holds 3.3 on average" in text
    assert numbers("stock-bolts")["Level: Mean"].tolist() == pytest.approx([2.6, 4])
    assert numbers("stock-bolts-in-one-run").iloc[[0, 100, -1], 0].tolist() == [5, 2, 4]


def test_a_machines_time_is_divided_by_cause_and_its_steps_are_listed(tmp_path):
    # The operator comes at 2. Then: load 1, run 4, change over 3, load 1, run 4, and a planned stop of 2.
    operator = sk.Resource("Operator", capacity=sk.Schedule({0: 0, 2: 1}))
    mill = sk.Process(
        "Mill",
        time=[sk.Step("Load", 1, needs=operator), sk.Step("Run", 4)],
        changeover=sk.Changeover("kind", 3),
        failures=sk.Failures(2, 2, clock="count", planned=True),
    )
    model = sk.Model("Shop", duration=20)
    jobs = sk.Arrivals("Jobs", times=[0, 0], attributes={"kind": sk.Cycle(["a", "b"])})
    model.connect(jobs, sk.Queue("Line"), mill, sk.By("kind", {"a": sk.Exit("Out"), "b": sk.Exit("Scrap", lost=True)}))
    text, numbers = written(model, tmp_path)
    causes = ["Working", "Changeover", "Waiting for staff", "Maintenance", "Idle", "OEE"]
    assert numbers("utilization").loc["Mill", [f"{each} (%)" for each in causes]].tolist() == [50, 15, 10, 10, 15, 25]
    assert "15% in changeovers, 10% waiting for staff and 10% in maintenance" in text
    assert "Mill: Run 2 4 min" in text and "Time in changeovers at Mill 15%" in text


def test_vehicles_have_their_empty_travel():
    agv = sk.Resource("AGV", home="A", travel={("A", "B"): 2})
    move = sk.Transport("Move", needs=agv, origin="A", destination="B")
    text = said(line(sk.Queue("Loads"), move, arrivals=at(0, 0), duration=10))
    assert text["Lost time"] == "AGV: in use 60% of the time, which includes 20% travelling empty."


def test_a_systems_throughput_leaves_out_its_parts():
    wheels = sk.Queue("Wheels", initial=4)
    model = line(sk.Process("Fit", time=1, consumes={wheels: 2}), arrivals=at(0, 60), duration=120)
    axes = sk.plot.throughput(sk.run(model), every=60)
    assert axes.get_ylabel() == "Finished per hour"
    assert 1 <= axes.get_ylim()[1] < 2
