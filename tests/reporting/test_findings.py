"""The opening sentences, on models whose answers can be worked out by hand."""

import pytest

import simkit as sk
from tests.reporting.cases import line, plaza, said, three_jobs

DASH = "\N{EN DASH}"


def test_overall_times_and_the_wait():
    text = said(three_jobs())
    assert "3 arrive and 3 finish" in text["Overall"]
    assert "take 8 min on average" in text["Overall"]
    assert "a mean wait of 4 min" in text["Waiting"]
    assert text["Unfinished"] == "Nobody is left inside at the end."


def test_a_mean_wait_says_when_it_leaves_many_out():
    assert said(three_jobs(duration=3))["Waiting"].endswith("0 min, which leaves out the 2 still waiting at the end.")
    assert "a mean wait of 4 min. Of those" in said(three_jobs())["Waiting"]


def test_the_bottleneck_is_the_slow_station_and_not_the_one_it_blocks():
    steps = [sk.Process("Cut", time=1), sk.Process("Weld", time=5), sk.Process("Pack", time=2)]
    text = said(line(*steps, arrivals=sk.Arrivals("Parts", on_demand=True), duration=1000))
    assert text["Bottleneck"].startswith("The bottleneck is Weld, in use 99.9%")
    assert "Cut is blocked 80% of the time, with no room to move on to Weld." in text["Bottleneck"]


def test_time_broken_down_counts_towards_the_bottleneck():
    flaky = sk.Process("Flaky", time=4, failures=sk.Failures(after=4.5, repair=5.5))  # works 40%, down about 49%
    steps = [sk.Queue("A"), sk.Process("Sound", time=7), sk.Queue("B"), flaky]
    text = said(line(*steps, arrivals=sk.Arrivals("Parts", gap=10), duration=5000))
    assert text["Bottleneck"].startswith(
        "The bottleneck is Flaky, in use 89% of its open time (40% working, 49% broken down)"
    )


def test_a_shared_resource_can_be_the_bottleneck():
    nurse = sk.Resource("Nurse", capacity=1)
    first, second = (sk.Process(name, time=4.5, capacity=3, needs=nurse) for name in ("Triage", "Dressing"))
    steps = [sk.Queue("A"), first, sk.Queue("B"), second]
    text = said(line(*steps, arrivals=sk.Arrivals("In", times=range(0, 100, 10)), duration=100))
    assert text["Bottleneck"].startswith("The bottleneck is Nurse, in use 90%")


@pytest.mark.parametrize(("cards", "expected"), [(1, "Cards"), (5, "Weld")])
def test_a_held_resource_is_the_bottleneck_only_if_it_starves_the_stations(cards, expected):
    limit = sk.Resource("Cards", capacity=cards)
    steps = [sk.Queue("Orders"), sk.Seize("Take", resource=limit), sk.Queue("A"), sk.Process("Cut", time=2)]
    steps += [sk.Queue("B"), sk.Process("Weld", time=3), sk.Release("Give", resource=limit)]
    text = said(line(*steps, arrivals=sk.Arrivals("In", times=[0] * 50), duration=60))
    assert text["Bottleneck"].startswith(f"The bottleneck is {expected},")


def test_equal_stations_are_named_together():
    booths = [sk.Process(name, time=9) for name in ("North", "South")]
    arrivals = sk.Arrivals("In", times=range(0, 100, 10), at_once=2)
    text = said(line(sk.Queue("Line"), booths, arrivals=arrivals, duration=100))
    assert text["Bottleneck"] == "The bottlenecks are North and South, in use 90% of their open time."


def test_a_quiet_model_has_no_bottleneck_and_no_worst_period():
    text = said(line(sk.Queue("Line"), sk.Process("Desk", time=2), arrivals=sk.Arrivals("In", gap=10), duration=1001))
    assert text["Bottleneck"].startswith("Nothing stands out as a bottleneck. The busiest is Desk, in use 20%")
    assert text["Waiting"] == "Nobody waits in a queue."
    assert "Worst period" not in text


def test_the_worst_period_is_when_people_wait_and_not_when_they_leave():
    arrivals = sk.Arrivals("In", times=["10:00"] * 4)
    model = line(sk.Queue("Line"), sk.Process("Desk", time=60), arrivals=arrivals, duration="8h", start="08:00")
    assert said(model, every="1h")["Worst period"].startswith(
        f"Queues are longest during 10:00{DASH}11:00, with 3 waiting"
    )


def test_a_period_stands_out_only_where_chance_cannot_explain_it():
    def worst(rates):
        arrivals = {"rate": sk.Schedule.blocks(rates, every=100), "per": 1}
        model = single_server(arrivals, sk.Exponential(mean=1), duration=1000)
        return said(sk.experiment(model, 10, every=100, jobs=1))["Worst period"]

    assert worst([0.7] * 10).startswith("No period stands out")
    assert worst([0.3] * 9 + [1.5]).startswith(f"Queues are longest during the period 900{DASH}1,000 min")


def test_those_turned_away_are_counted_and_give_the_worst_period():
    arrivals, desk = sk.Arrivals("In", times=[0, 20, 21, 22]), sk.Process("Desk", time=5)
    model = sk.Model("Desk", duration=40)
    model.route(arrivals, sk.FirstOpen(desk, sk.Exit("Turned away")))
    model.connect(desk, sk.Exit("Out"))
    text = said(model, every=10)
    assert "4 arrive and 2 finish" in text["Overall"]
    assert text["Lost"].startswith("2 (50.0%) are lost, by the exit Turned away")
    assert text["Worst period"] == f"Most are lost during the period 20{DASH}30 min: 2 of 2."


def test_those_who_give_up_miss_the_service_level():
    queue = sk.Queue("Line", patience=3, renege_to=sk.Exit("Gone"))
    model = line(queue, sk.Process("Desk", time=10), arrivals=sk.Arrivals("In", times=[0, 1, 9, 30]), duration=50)
    text = said(model, within="30s")
    assert text["Lost"].startswith("1 (25.0%) gives up waiting at Line and leaves unserved.")
    assert text["Service level"].startswith("At Line, 50% wait no more than 30 s")


def test_the_unfinished_are_named_with_where_they_are():
    text = said(three_jobs(duration=3))
    assert text["Overall"].endswith("3 arrive and none finish.")
    assert text["Unfinished"].startswith("3 (100.0%) are still inside at the end, in Line (2) and Desk (1).")
    assert "arrived 3 min before" in text["Unfinished"]


def test_a_drained_run_says_how_long_it_ran_over():
    assert "takes 7 min after arrivals stop" in said(three_jobs(duration=5, drain=True))["Unfinished"]


def test_nobody_arrives():
    model = line(sk.Queue("Line"), sk.Process("Desk", time=1), arrivals=sk.Arrivals("In", gap=50), duration=10)
    assert said(model)["Overall"].startswith("Nobody arrives")


def single_server(arrivals, time, **options):
    return line(sk.Queue("Line"), sk.Process("Desk", time=time), arrivals=sk.Arrivals("In", **arrivals), **options)


@pytest.mark.parametrize("drain", [False, True])
@pytest.mark.parametrize("time", [1.1, 2, 30])
def test_an_overloaded_queue_is_still_growing(drain, time):
    text = said(single_server({"gap": 1}, time, duration=240, drain=drain))
    assert text["Still growing"].startswith("The queue at Line is still growing")


@pytest.mark.parametrize(
    "counts",
    [[200, 0, 0, 0], [160, 60, 60, 60], [60, 60, 200, 30], [60, 160, 60, 60]],
    ids=["clears", "stays long", "is past its peak", "has levelled off"],
)
def test_a_long_queue_need_not_be_growing(counts):
    arrivals = {"counts": sk.Schedule.blocks(counts, every=60), "spread": "even"}
    assert "Still growing" not in said(single_server(arrivals, 1, duration=240))


@pytest.mark.parametrize(("load", "least", "most"), [(0.7, 0, 0), (0.9, 0, 1), (1.4, 37, 40)])
def test_chance_is_not_taken_for_growth(load, least, most):
    model = single_server({"rate": load}, sk.Exponential(mean=1), duration=1000)
    assert least <= sum("Still growing" in said(sk.run(model, seed=seed)) for seed in range(40)) <= most


@pytest.mark.parametrize(("load", "grows"), [(0.9, False), (1.1, True)])
@pytest.mark.parametrize("every", [20, None])
def test_growth_over_replications(load, grows, every):
    model = single_server({"rate": load}, sk.Exponential(mean=1), duration=600)
    assert ("Still growing" in said(sk.experiment(model, 20, every=every, jobs=1))) == grows


def test_a_queue_that_has_just_turned_is_not_growing():
    arrivals = {"counts": sk.Schedule.blocks([64] * 9 + [58], every=60), "spread": "even"}
    model = single_server(arrivals, 1, duration=600)  # gains 4 an hour, then loses 2
    assert "Still growing" not in said(sk.experiment(model, 30, every=60, jobs=1))


def test_those_who_give_up_are_counted_once_each():
    # The second caller rings off after 1, and tries again 1 later, until the first is done at 6.5.
    model = sk.Model("Phones", duration=20)
    again = sk.Path("Redial", time=1)
    queue = sk.Queue("Line", patience=1, renege_to=again)
    model.connect(sk.Arrivals("In", times=[0, 0]), queue, sk.Process("Agent", time=6.5), sk.Exit("Out"))
    model.connect(again, queue)
    for source in (model, sk.experiment(model, 2)):
        assert said(source)["Lost"] == "Nobody leaves unserved, but 1 gives up waiting at Line, 3 times in all."


def test_a_till_with_a_lunch_rush_is_the_bottleneck_then():
    # 60 come in the hour from noon and take 2.5 min each, so the till is at work until 14:30, or 21% of the day.
    arrivals = sk.Arrivals("In", times=range(240, 300))
    steady = sk.Process("Kitchen", time=6.5)
    model = line(sk.Queue("Line"), sk.Process("Till", time=2.5), arrivals=arrivals, duration="12h", start="08:00")
    model.connect(sk.Arrivals("Orders", gap=10), steady, sk.Exit("Served"))
    text = said(model, every="30min")["Bottleneck"]
    assert text.startswith(f"The bottleneck is Till, in use 21% of its open time, and full during 12:00{DASH}14:30.")


def test_a_ward_that_is_always_full_and_blocked_is_the_bottleneck():
    home = sk.Process("Care home", time=1, capacity=sk.Schedule({0: 0, 990: 10}))
    model = line(sk.Queue("Line"), sk.Bag("Ward", time=100, capacity=2), home, arrivals=backlog(5), duration=1000)
    text = said(model)["Bottleneck"]
    assert text.startswith("The bottleneck is Ward, in use 11% of its open time")
    assert "blocked a further 89% of the time, with no room to move on to Care home" in text


def backlog(count):
    return sk.Arrivals("In", times=[0] * count)


@pytest.mark.parametrize("seed", [1, 2])
def test_the_peak_that_recurs_each_day_is_found_with_one_that_ties(seed):
    rush = sk.Schedule({"00:00": 2, "09:00": 30, "10:00": 2, "17:00": 30, "18:00": 2})
    model = single_server({"rate": rush, "per": "1h"}, sk.Exponential(mean=2), duration="7d", start="00:00")
    text = said(sk.experiment(model, 10, seed=seed, every="3h", jobs=1))["Worst period"]
    assert text.startswith("Queues are longest each day at") and "They are about as long each day at" in text
    assert f"09:00{DASH}10:00" in text and f"17:00{DASH}18:00" in text


def test_a_peak_on_one_day_is_not_said_to_recur():
    model = single_server({"times": ["Day 3 09:00"] * 4}, 20, duration="7d", start="00:00")
    assert said(model, every="3h")["Worst period"].startswith(f"Queues are longest during Day 3 09:00{DASH}12:00")


def test_lanes_and_booths_go_by_their_group():
    result = sk.run(plaza(3))
    text, table = said(result), result.summary(of="group")
    assert text["Waiting"].startswith(f"The only queue is at Tolls (Lane 1{DASH}3)")
    assert f"is Tolls (Booth 1{DASH}3), in use {table.loc['Tolls', 'utilization']:.0%} of" in text["Bottleneck"]


def test_output_is_per_hour_and_changeovers_are_a_share_of_the_time():
    # Each part takes 8 and, but for the first, a changeover of 2, so 60 are made in 599.
    arrivals = sk.Arrivals("In", on_demand=True, attributes={"kind": sk.Cycle(["a", "b"])})
    text = said(line(sk.Process("Mill", time=8, changeover=sk.Changeover("kind", 2)), arrivals=arrivals, duration=599))
    assert text["Overall"].startswith("In this run, 60 finish in 9.98 h, which is 6.01 per hour.")
    assert text["Lost time"].startswith("Mill loses the most time: 20% in changeovers. It does useful work 80%")


def test_the_chance_of_delay_and_the_share_of_a_backlog_within_the_target():
    text = said(single_server({"times": range(12)}, 5, duration=11.5), within=4)
    assert "Of those who join it, 67% have to wait" in text["Waiting"]
    assert text["Service level"].endswith("Of the 9 still waiting at the end, 44% are within 4 min.")


@pytest.mark.parametrize("room", [6, 1, 0])
@pytest.mark.parametrize("replications", [None, 2])
def test_a_backlog_includes_those_outside_a_full_line(room, replications):
    # Those who came at 3 to 11 are still waiting at 11.5, and the last four of them for no more than 4.
    steps = sk.Queue("Line", capacity=room), sk.Process("Desk", time=5)
    model = line(*steps, arrivals=sk.Arrivals("In", times=range(12)), duration=11.5)
    text = said(sk.experiment(model, replications=replications, within=4) if replications else model, within=4)
    assert text["Service level"].endswith("Of the 9 still waiting at the end, 44% are within 4 min.")
