import pytest

import simkit as sk


def test_finds_the_erlang_c_answer(station):
    # At a load of 2, the mean waits with 3 and 4 servers are 4.44 and 0.87.
    def build(servers):
        return station(servers, duration=1000, warmup=100)

    found = sk.smallest(build, "servers", [6, 5, 4, 3, 2, 1], name="Line", at_most="2min", replications=20)
    assert found.value == 4
    assert list(found.table["met"]) == [False, False, False, True]
    assert found.experiment.parameters == {f"servers={n}": {"servers": n} for n in (1, 2, 3, 4)}
    assert found.table.loc[4, "low"] < 0.87 < found.table.loc[4, "high"] < 2
    assert "servers=4 is the least" in repr(found)


def test_says_plainly_when_nothing_will_do(station):
    found = sk.smallest(station, "servers", [1, 2], name="Line", measure="p90_time", at_most=1, replications=5)
    assert found.value is None
    assert found.answer.startswith("No value of servers from 1 to 2 meets the goal. With 2: 90th percentile time in")


def test_the_whole_confidence_interval_must_meet_the_goal(alternating):
    found = sk.smallest(lambda n: alternating(2, 4, 6), "n", [1], name="Tellers", at_most=5, replications=3)
    assert found.value is None
    assert "too close to call" in found.answer


def test_every_interval_must_meet_the_goal(station):
    # Three come together at 50, and with one server wait 0, 2 and 4. The other eight never wait.
    def build(servers):
        return station(servers, arrivals={"times": [*range(0, 40, 5), 50, 50, 50]}, time=2, duration=150)

    options = {"name": "Line", "at_most": 1, "replications": 2}
    assert sk.smallest(build, "servers", range(1, 5), **options).value == 1
    found = sk.smallest(build, "servers", range(1, 5), every=50, **options)
    assert found.value == 2
    assert "during the period 50\N{EN DASH}100 min" in found.table.loc[1, "reason"]


@pytest.mark.parametrize("every", [None, 25])
@pytest.mark.parametrize("when", ["left", "entered"])
@pytest.mark.parametrize(
    "goal",
    [
        {"measure": "mean_time", "at_most": 10},
        {"measure": "p90_time", "at_most": 10},
        {"measure": "share_within", "within": 10, "at_least": 0.9},
    ],
)
def test_a_queue_that_never_moves_is_not_quick(station, goal, when, every):
    # Whoever gets a server waits 0, and keeps it to the end. The others are never served.
    def build(servers):
        return station(servers, arrivals={"times": [1, 2, 3]}, time=500, duration=100)

    found = sk.smallest(build, "servers", range(1, 6), name="Line", replications=2, when=when, every=every, **goal)
    assert found.value == 3
    assert "still waiting" in found.table.loc[2, "reason"]


def test_someone_who_has_only_just_come_is_no_obstacle(station):
    def build(servers):
        return station(servers, arrivals={"times": [95, 96]}, time=500, duration=100)

    assert sk.smallest(build, "servers", [1, 2], name="Line", at_most=10, replications=2).value == 1


def test_a_measure_without_a_value_meets_no_goal(station):
    def build(servers):
        return station(servers, arrivals={"times": [1]}, time=500, duration=100)

    found = sk.smallest(build, "servers", [1], at_most=1000, replications=2)
    assert found.value is None
    assert "no value" in found.answer


def test_giving_up_does_not_pass_for_quick_service(station):
    def build(servers):
        line = {"patience": 1, "renege_to": sk.Exit("Gone")}
        return station(servers, arrivals={"times": [1, 1, 1]}, time=5, line=line)

    found = sk.smallest(build, "servers", range(1, 5), name="Line", measure="p90_time", at_most=2, replications=2)
    assert found.value == 3
    assert "33% give up" in found.table.loc[2, "reason"]


def test_each_class_must_meet_a_goal_on_time(station):
    # With one server the lone "b" is last, and is still waiting at the end.
    def build(servers):
        arrivals = {"times": [0, 10, 20, 30, 31], "attributes": {"kind": sk.Cycle(["a"] * 4 + ["b"])}}
        return station(servers, arrivals=arrivals, time=sk.Cycle([1, 1, 1, 99, 1]), duration=51)

    options = {"name": "Line", "at_most": 5, "replications": 2}
    assert sk.smallest(build, "servers", [1, 2], **options).value == 1
    found = sk.smallest(build, "servers", [1, 2], by="kind", **options)
    assert found.value == 2
    assert "for b" in found.table.loc[1, "reason"]


def test_goals_on_other_measures(station):
    def build(servers):
        return station(servers, arrivals={"times": [0] * 6}, time=10, duration=15)

    assert sk.smallest(build, "servers", range(1, 9), measure="left", at_least=4, replications=2).value == 4
    measures = {"gone": lambda result: result.entities["exited"].count()}
    assert sk.smallest(build, "servers", range(1, 9), measure="gone", at_least=2, measures=measures).value == 2


def test_an_error_keeps_the_values_already_tried(station):
    def build(servers):
        return station(servers, arrivals={"times": [1]}, time=lambda entity, sim: 5 / (2 - servers))

    with pytest.raises(sk.RunError, match="servers=2") as caught:
        sk.smallest(build, "servers", [1, 2], at_most=1, replications=3)
    assert caught.value.experiment.scenarios == ["servers=1"]
    assert not caught.value.experiment.complete


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"at_most": 1, "at_least": 1}, "either"),
        ({"at_most": 1, "name": "Lines"}, "It has: In, Line"),
        ({"at_most": 1, "measure": "wait"}, "no measure"),
        ({"at_least": 0.8, "measure": "share_within"}, "within="),
        ({"at_most": 80, "measure": "utilization", "name": "Tellers"}, "80% is 0.8"),
        ({"at_most": 1, "name": ["Line", "Tellers"]}, "must each be one name"),
        ({"at_most": 1, "replications": 1}, "One replication"),
    ],
)
def test_bad_goals_are_named(station, options, message):
    with pytest.raises(sk.ModelError, match=message):
        sk.smallest(station, "servers", [1], **options)


def test_a_report_leads_with_the_answer(station, tmp_path):
    def build(servers):
        return station(servers, arrivals={"times": [0, 0, 0]}, time=4, duration=20)

    found = sk.smallest(build, "servers", range(1, 5), name="Line", at_most=2, replications=2)
    page = sk.report(found, tmp_path / "report").read_text(encoding="utf-8")
    assert page.index("servers=2 is the least") < page.index("Mean time in the system")
    assert "servers=2”" in page
    assert (tmp_path / "report/tables/answer.csv").exists()
