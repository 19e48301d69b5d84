"""The opening sentences, on models whose answers can be worked out by hand."""

import pytest

import simkit as sk
from simkit.reporting.report import headline
from simkit.reporting.scenario import scenarios_of
from tests.reporting.cases import bank, line, said, three_jobs

DASH = "\N{EN DASH}"


def test_overall_times_and_the_wait():
    text = said(three_jobs())
    assert "3 arrive and 3 finish" in text["Overall"]
    assert "take 8 min on average" in text["Overall"]
    assert "a mean wait of 4 min" in text["Waiting"]
    assert text["Unfinished"] == "Nobody is left inside at the end."


def test_a_mean_wait_says_when_it_leaves_many_out():
    assert said(three_jobs(duration=3))["Waiting"].endswith("0 min, which leaves out the 2 still waiting at the end.")
    assert said(three_jobs())["Waiting"].endswith("a mean wait of 4 min.")


def test_the_bottleneck_is_the_slow_station_and_not_the_one_it_blocks():
    steps = [sk.Process("Cut", time=1), sk.Process("Weld", time=5), sk.Process("Pack", time=2)]
    text = said(line(*steps, arrivals=sk.Arrivals("Parts", on_demand=True), duration=1000))
    assert text["Bottleneck"].startswith("The bottleneck is Weld, in use 99.9%")
    assert "Next comes Pack, at 40%" in text["Bottleneck"]


def test_time_broken_down_counts_towards_the_bottleneck():
    flaky = sk.Process("Flaky", time=4, failures=sk.Failures(after=4.5, repair=5.5))  # works 40%, down about 49%
    steps = [sk.Queue("A"), sk.Process("Sound", time=7), sk.Queue("B"), flaky]
    text = said(line(*steps, arrivals=sk.Arrivals("Parts", gap=10), duration=5000))
    assert text["Bottleneck"].startswith("The bottleneck is Flaky, in use or broken down 89%")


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
    booths = [sk.Process(f"Booth {number}", time=9) for number in (1, 2)]
    arrivals = sk.Arrivals("In", times=range(0, 100, 10), at_once=2)
    text = said(line(sk.Queue("Line"), booths, arrivals=arrivals, duration=100))
    assert text["Bottleneck"] == "The bottlenecks are Booth 1 and Booth 2, in use 90% of their open time."


def test_a_quiet_model_has_no_bottleneck_and_no_worst_period():
    text = said(line(sk.Queue("Line"), sk.Process("Desk", time=2), arrivals=sk.Arrivals("In", gap=10), duration=1001))
    assert text["Bottleneck"].startswith("None over the run as a whole. The busiest is Desk, in use 20%")
    assert text["Waiting"] == "Nobody waits in a queue."
    assert "Worst period" not in text


def test_the_worst_period_is_when_people_wait_and_not_when_they_leave():
    arrivals = sk.Arrivals("In", times=["10:00"] * 4)
    model = line(sk.Queue("Line"), sk.Process("Desk", time=60), arrivals=arrivals, duration="8h", start="08:00")
    assert said(model, every="1h")["Worst period"].startswith(f"Queues are longest in 10:00{DASH}11:00, with 3 waiting")


def test_a_period_stands_out_only_where_chance_cannot_explain_it():
    def worst(rates):
        arrivals = {"rate": sk.Schedule.blocks(rates, every=100), "per": 1}
        model = single_server(arrivals, sk.Exponential(mean=1), duration=1000)
        return said(sk.experiment(model, 10, every=100, jobs=1))["Worst period"]

    assert worst([0.7] * 10).startswith("No period stands out")
    assert worst([0.3] * 9 + [1.5]).startswith(f"Queues are longest in the period 900{DASH}1,000 min")


def test_those_turned_away_are_counted_and_give_the_worst_period():
    arrivals, desk = sk.Arrivals("In", times=[0, 20, 21, 22]), sk.Process("Desk", time=5)
    model = sk.Model("Desk", duration=40)
    model.route(arrivals, sk.FirstOpen(desk, sk.Exit("Turned away")))
    model.connect(desk, sk.Exit("Out"))
    text = said(model, every=10)
    assert "4 arrive and 2 finish" in text["Overall"]
    assert text["Lost"].startswith("2 (50.0%) leave unserved, by the exit Turned away")
    assert text["Worst period"] == f"Most are lost in the period 20{DASH}30 min: 2 of 2."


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


def against_base(models, replications):
    base, other = scenarios = scenarios_of(sk.experiment(models, replications, jobs=1))
    changes = headline.changes(other, base, headline.headlines(scenarios))
    return headline.verdict(changes).replace("\xa0", " "), changes


def test_a_scenario_is_compared_run_by_run():
    models = {"Two": bank(2, drain=True), "Four": bank(4, drain=True)}
    text, changes = against_base(models, 20)
    assert "falls by" in text and "a clear difference" in text
    expected = sk.experiment(models, 20, jobs=1).differences("Two").loc["Four", "system", "System", "mean_time"]
    assert list(changes[0].difference) == pytest.approx(list(expected))


def test_a_twin_makes_no_difference_and_one_run_proves_nothing():
    assert {change.verdict for change in against_base({"A": bank(), "B": bank()}, 5)[1]} == {"No difference"}
    assert "One run cannot tell" in against_base({"A": bank(1), "B": bank(4)}, 1)[0]


def test_a_difference_by_chance_is_not_clear():
    def desk(name):  # another name gives other random draws
        return line(sk.Process(name, time=sk.Exponential(mean=1)), arrivals=sk.Arrivals("In", gap=20), duration=400)

    assert "not a clear difference" in against_base({"A": desk("Desk"), "B": desk("Counter")}, 10)[0]


def test_a_scenario_that_is_quicker_by_losing_people_says_so():
    def clinic(patience):
        queue = sk.Queue("Line", patience=patience, renege_to=sk.Exit("Gone"))
        return line(queue, sk.Process("Desk", time=4), arrivals=sk.Arrivals("In", times=[0, 0, 0]), duration=20)

    text, _ = against_base({"Patient": clinic(10), "Hasty": clinic(1)}, 3)
    assert "falls by 50%, from 8.00 min to 4.00 min" in text
    assert "counts only those who finish. Clearly worse: 2 fewer finish; 2 more are lost." in text


def test_those_who_give_up_are_counted_once_each():
    # The second caller rings off after 1, and tries again 1 later, until the first is done at 6.5.
    model = sk.Model("Phones", duration=20)
    again = sk.Path("Redial", time=1)
    queue = sk.Queue("Line", patience=1, renege_to=again)
    model.connect(sk.Arrivals("In", times=[0, 0]), queue, sk.Process("Agent", time=6.5), sk.Exit("Out"))
    model.connect(again, queue)
    for source in (model, sk.experiment(model, 2)):
        assert said(source)["Lost"] == "Nobody leaves unserved, but 1 gives up waiting at Line, 3 times in all."
