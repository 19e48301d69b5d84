"""Where entities go next."""

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, WORK, arrive, exited, exits, journey, model_of, run, run_line

A, B, C = (sk.Exit(name) for name in "ABC")


def desks(*capacities, time=WORK):
    return [sk.Process(f"Desk {n}", time=time, capacity=capacity) for n, capacity in enumerate(capacities)]


def lanes(*capacities, path=None, room=None):
    """Chains of an optional Path, a Queue and a Process, and the first component of each."""
    chains = [[sk.Queue(f"Line {n}", capacity=room), desk, OUT] for n, desk in enumerate(desks(*capacities))]
    if path:
        chains = [[sk.Path(f"Path {n}", time=path), *chain] for n, chain in enumerate(chains)]
    return chains, [chain[0] for chain in chains]


def desks_used(result):
    return [int(journey(result, entity)[-2][-1]) for entity in result.entities.index]


def test_a_cycle_keeps_its_decision_while_blocked():
    slow, quick = sk.Process("Slow", time=10), sk.Process("Quick", time=1)
    result = run([arrive(0, 0, 0, 0), LINE], [[slow, quick], OUT], routes={LINE: sk.Cycle([slow, quick])})
    assert exited(result) == [10, 1, 20, 11]


def test_blocking_never_changes_the_split_of_a_choice():
    def split(time):
        slow = sk.Process("Slow", time=time)
        return exits(run([arrive(*[0] * 1000), LINE], [slow, A], routes={LINE: sk.Choice({slow: 3, B: 7})}, drain=True))

    assert split(50) == split(0)
    assert split(50).count("A") == pytest.approx(300, abs=4 * 210**0.5)


def test_a_function_decides_once_when_the_entity_is_first_in_line():
    desk, asked, model = sk.Process("Desk", time=10), [], sk.Model("Case", duration=100)

    def decide(entity, sim):
        asked.append((entity.id, sim.now))
        return desk

    model.connect(arrive(0, 1, 2, 3), LINE)
    model.route(LINE, decide, to=[desk, A])
    model.connect(desk, OUT)
    sk.run(model)
    assert asked == [(0, 0), (1, 1), (2, 10), (3, 20)]


def test_a_function_that_leads_somewhere_unlisted_is_an_error():
    model, source = sk.Model("Case", duration=10), arrive(1)
    model.route(source, lambda entity, sim: C, to=[A, B])
    with pytest.raises(sk.RunError, match="In"):
        sk.run(model)


def test_a_scheduled_route_is_read_when_the_entity_is_first_in_line():
    desk = sk.Process("Desk", time=10)
    result = run([arrive(0, 1, 2, 30), LINE], [desk, OUT], routes={LINE: sk.Schedule({0: desk, 5: A})})
    assert exits(result) == ["Out", "Out", "A", "A"]
    assert exited(result) == [10, 20, 10, 30]


def test_by_takes_several_attributes_and_a_default():
    source = arrive(0, 1, 2, size=["s", "s", "l"], speed=["fast", "slow", "fast"])
    rule = sk.By(("size", "speed"), {("s", "fast"): A, ("l", "fast"): B}, default=C)
    assert exits(run(routes={source: rule})) == ["A", "C", "B"]


def test_rules_nest():
    source, (one, two) = arrive(0, 1, 2, 3, 4, 5, 6, kind=list("xyxyxyx")), desks(1, 1, time=50)
    rule = sk.By("kind", {"x": sk.Schedule({0: sk.Cycle([A, B]), 6: C}), "y": sk.FirstOpen(sk.RoundRobin(one, two), C)})
    result = run([[one, two], OUT], routes={source: rule})
    assert exits(result) == ["A", "Out", "B", "Out", "A", "C", "C"]


def test_round_robin_takes_the_next_open_link_after_the_last_used():
    result = run_line(arrive(0, 2, 4, 6, 8, 10, work=[1, 50, 1, 1, 1, 1]), LINE, desks(1, 1, 1))
    assert desks_used(result) == [0, 1, 2, 0, 2, 0]


def test_first_open_prefers_the_first_listed():
    both = desks(1, 1)
    result = run([arrive(0, 2, 3, 9, work=[1, 5, 1, 1]), LINE], [both, OUT], routes={LINE: sk.FirstOpen(*both)})
    assert desks_used(result) == [0, 0, 1, 0]


@pytest.mark.parametrize("rule", [sk.RoundRobin, sk.FirstOpen, sk.Shortest])
def test_a_blocked_entity_takes_whichever_link_opens_first(rule):
    both = desks(1, 1)
    result = run([arrive(0, 0, 1, work=[9, 4, 1]), LINE], [both, OUT], routes={LINE: rule(*both)})
    assert desks_used(result) == [0, 1, 1]
    assert exited(result) == [9, 4, 5]


def test_shortest_prefers_an_open_server_among_equal_lines():
    chains, lines = lanes(1, 1)
    assert desks_used(run(*chains, routes={arrive(0, 1, work=[9, 9]): sk.Shortest(*lines)})) == [0, 1]


def test_shortest_takes_the_fewest_then_the_first_listed():
    chains, lines = lanes(1, 1, 1)
    result = run(*chains, routes={arrive(*range(7), work=[20] * 7): sk.Shortest(*lines)})
    assert desks_used(result) == [0, 1, 2, 0, 1, 2, 0]


def test_shortest_notices_a_line_that_has_shrunk():
    chains, lines = lanes(1, 1)
    result = run(*chains, routes={arrive(0, 0, 0, 0, 5, work=[20, 3, 20, 20, 1]): sk.Shortest(*lines)})
    assert desks_used(result) == [0, 1, 0, 1, 1]


def test_shortest_counts_those_on_their_way():
    chains, paths = lanes(1, 1, path=10)
    assert desks_used(run(*chains, routes={arrive(0, 1, 2, 3, work=[1] * 4): sk.Shortest(*paths)})) == [0, 1, 0, 1]


def test_shortest_looks_through_a_path_to_the_line():
    chains, paths = lanes(1, 1, path=1)
    result = run(*chains, routes={arrive(0, 5, 10, 15, work=[30] * 4): sk.Shortest(*paths)})
    assert desks_used(result) == [0, 1, 0, 1]


def test_shortest_avoids_a_line_whose_server_is_closed():
    chains, lines = lanes(sk.Schedule({0: 0, 50: 1}), 1)
    assert desks_used(run(*chains, routes={arrive(0, 1, 2, 51, work=[9] * 4): sk.Shortest(*lines)})) == [1, 1, 1, 0]


def test_shortest_sees_a_closed_server_beyond_a_path():
    both, lines = desks(sk.Schedule({0: 0, 50: 1}), 1), [sk.Queue("Line 0"), sk.Queue("Line 1")]
    chains = [[lines[n], sk.Path(f"Path {n}", time=1), both[n], OUT] for n in (0, 1)]
    assert desks_used(run(*chains, routes={arrive(0, 1, 2, work=[9] * 3): sk.Shortest(*lines)})) == [1, 1, 1]


def test_shortest_takes_a_closed_line_when_all_are_closed():
    chains, lines = lanes(sk.Schedule({0: 0, 50: 1}), sk.Schedule({0: 0, 60: 1}))
    result = run(*chains, routes={arrive(0, 1, 2, work=[1] * 3): sk.Shortest(*lines)})
    assert exited(result) == [51, 61, 52]


def test_shortest_waits_for_a_full_line_rather_than_join_a_closed_one():
    chains, lines = lanes(sk.Schedule({0: 0, 50: 1}), 1, room=1)
    assert exited(run(*chains, routes={arrive(0, 1, 2, work=[9] * 3): sk.Shortest(*lines)})) == [9, 18, 27]


def test_when_closed_takes_those_waiting_and_those_who_come_while_the_server_is_closed():
    desk = sk.Process("Desk", time=10, capacity=sk.Schedule({0: 1, 5: 0, 20: 1}))
    result = run_line(arrive(0, 1, 2, 7, 20), sk.Queue("Line", when_closed=A), desk)
    assert exits(result) == ["Out", "A", "A", "A", "Out"]
    assert exited(result) == [10, 5, 5, 7, 30]


def test_when_closed_waits_for_room_and_gives_way_to_a_server_that_reopens():
    spare, desk = sk.Process("Spare", time=50), sk.Process("Desk", time=1, capacity=sk.Schedule({0: 0, 20: 1}))
    result = run([arrive(0, 1), sk.Queue("Line", when_closed=spare), desk, OUT], [spare, A])
    assert exited(result) == [50, 21]


def test_when_closed_waits_until_every_server_is_closed():
    both = desks(sk.Schedule({0: 1, 2: 0}), sk.Schedule({0: 1, 6: 0}), time=10)
    assert exited(run_line(arrive(0, 0, 1), sk.Queue("Line", when_closed=A), both)) == [10, 10, 6]


def test_a_server_whose_staff_have_gone_is_closed():
    desk = sk.Process("Desk", time=10, capacity=1, needs=sk.Resource("Staff", capacity=sk.Schedule({0: 1, 5: 0})))
    assert exited(run_line(arrive(0, 1), sk.Queue("Line", when_closed=A), desk)) == [10, 5]


def test_an_itinerary_takes_each_entity_through_its_own_list():
    saw, mill = sk.Process("Saw", time=1, capacity=2), sk.Process("Mill", time=2, capacity=2)
    source = arrive(0, 0, type=["a", "b"])
    plan = sk.Itinerary("type", {"a": [saw, mill, saw, OUT], "b": [mill, OUT]})
    result = run(routes=dict.fromkeys([source, saw, mill], plan))
    assert journey(result, 0) == ["In", "Saw", "Mill", "Saw", "Out"]
    assert exited(result) == [4, 2]


def test_an_itinerary_takes_no_step_while_blocked():
    saw, mill, source = sk.Process("Saw", time=1), sk.Process("Mill", time=5), arrive(0, 0, 0, type=["a"] * 3)
    result = run(routes=dict.fromkeys([source, saw, mill], sk.Itinerary("type", {"a": [saw, mill, OUT]})))
    assert exited(result) == [6, 11, 16]


def test_a_step_of_an_itinerary_may_be_a_rule():
    both, source = desks(1, 1, time=3), arrive(0, 0, 0, type=["a"] * 3)
    plan = sk.Itinerary("type", {"a": [sk.FirstOpen(*both), sk.Cycle([A, B])]})
    assert exited(run(routes=dict.fromkeys([source, *both], plan))) == [3, 3, 6]


@pytest.mark.parametrize("pools", [0, 1, 3, 9])
def test_shortest_chooses_as_a_look_at_each_line_does(pools):
    staff = [
        sk.Resource(f"Staff {n}", capacity=sk.Schedule({0: 9 // pools, 7 + n: n % 2 + 3 // pools}, repeat=20))
        for n in range(pools)
    ]
    lines, chains = [sk.Queue(f"Line {n}") for n in range(9)], []
    for n, line in enumerate(lines):
        shifts = sk.Schedule({0: 1, 2.5 + n: 0, 4.25 + n: 1}, repeat=13.125)
        needs = staff[n % pools] if pools else None
        chains.append([line, sk.Process(f"Desk {n}", time=sk.Exponential(mean=1), capacity=shifts, needs=needs), OUT])

    def look_at_each(entity, sim):
        def rank(n):
            is_closed = not sim[f"Desk {n}"].capacity or bool(pools and not sim[staff[n % pools]].capacity)
            return is_closed, sim[lines[n]].count, not sim[f"Desk {n}"].is_open

        return lines[min(range(9), key=rank)]

    source, by_hand = sk.Arrivals("In", rate=4), model_of(*chains, duration=200)
    by_hand.route(source, look_at_each, to=lines)
    table = sk.run(model_of(*chains, routes={source: sk.Shortest(lines)}, duration=200)).visits
    assert table.astype({"component": str}).equals(sk.run(by_hand).visits.astype({"component": str}))
    assert table["component"].nunique() == 20


def test_those_turned_away_are_told_from_those_sent_the_same_way_outright():
    line, source = sk.Queue("Line", capacity=1), arrive(0, 0, 0, 0, kind=list("abbb"))
    rule = sk.By("kind", {"a": OUT, "b": sk.FirstOpen(line, OUT)})
    result = run([line, sk.Process("Desk", time=5), OUT], routes={source: rule})
    assert result.summary("system").loc["System", "lost"] == 1
