"""A `sort_by` function is asked afresh wherever somebody is chosen from its Queue."""

import pytest

import simkit as sk
from tests.rules.cases import OUT, arrive, exited, run, run_line

DUE = sk.Attribute("due")


def earliest_due(entity, sim):
    return entity["due"]


def newest_until(time):
    """A rule that prefers the newest before a time, and the oldest from then on."""
    return lambda entity, sim: -entity.created if sim.now < time else entity.created


@pytest.mark.parametrize("shared", ["place", "resource"])
def test_a_line_that_lost_its_turn_competes_by_whom_the_rule_prefers_now(shared):
    # At 10 the rule prefers the entity of time 4, which loses to that of 2. At 20 it prefers that of 1, which beats 3.
    if shared == "place":
        a = b = sk.Process("Desk", time=10)
    else:
        staff = sk.Resource("Staff")
        a, b = (sk.Process(name, time=10, capacity=1, needs=staff) for name in "AB")
    ruled = [arrive(0, 1, 4), sk.Queue("Ruled", sort_by=newest_until(15)), a, OUT]
    plain = [arrive(2, 3, name="Others"), sk.Queue("Plain"), b, *([] if a is b else [OUT])]
    assert exited(run(ruled, plain)) == [10, 30, 20, 40, 50]


def test_the_rule_is_asked_before_another_line_takes_a_way_that_its_first_does_not_want():
    # At 10 the entity of time 1 waits for A. The rule prefers that of 2, which has waited for B longer than that of 3.
    a, b = sk.Process("A", time=100), sk.Process("B", time=10)
    ruled = sk.Queue("Ruled", sort_by=lambda entity, sim: entity.created if sim.now < 5 else -entity.created)
    chains = (
        [arrive(0, 0, 1, 2, kind=list("abab")), ruled, sk.By("kind", {"a": a, "b": b})],
        [arrive(3, name="Others"), sk.Queue("Plain"), b, OUT],
        [a, OUT],
    )
    assert exited(run(*chains, duration=300)) == [100, 10, 200, 20, 30]


@pytest.mark.parametrize("in_order", [True, False])
@pytest.mark.parametrize("sort_by", [DUE, earliest_due])
def test_parts_are_used_in_the_order_of_the_rule(sort_by, in_order):
    shelf = sk.Queue("Shelf", sort_by=sort_by, in_order=in_order)
    build = sk.Process("Build", time=10, consumes={shelf: 2})
    parts = [arrive(0, 0, 0, 0, due=[4, 1, 3, 2], name="Parts"), shelf]
    assert exited(run(parts, [arrive(5, 5), sk.Queue("Line"), build, OUT]))[:4] == [15, 5, 15, 5]


@pytest.mark.parametrize("sort_by", [DUE, earliest_due])
def test_a_filtered_get_takes_the_first_by_the_rule(sort_by):
    model = sk.Model("M", duration=10)
    model.connect(arrive(0, 0, 0, 0, due=[4, 1, 3, 2]), sk.Queue("Shelf", sort_by=sort_by), None)
    taken = []

    @model.background
    def take(sim):
        yield sim.env.timeout(1)
        for _ in range(3):
            taken.append((yield sim["Shelf"].get(lambda entity: entity["due"] > 1))["due"])

    sk.run(model)
    assert taken == [2, 3, 4]


@pytest.mark.parametrize("sort_by", [DUE, earliest_due])
def test_the_best_in_line_leaves_by_when_closed_while_another_waits(sort_by):
    a, b = sk.Process("A", time=10), sk.Process("B", time=10, capacity=sk.Schedule({0: 0, 50: 1}))
    line = sk.Queue("Line", sort_by=sort_by, when_closed=sk.Exit("Home"))
    jobs = arrive(0, 1, 2, due=[0, 5, 1], kind=list("aab"))
    assert exited(run_line(jobs, line, sk.By("kind", {"a": a, "b": b}))) == [10, 20, 2]


@pytest.mark.parametrize("sort_by", [DUE, earliest_due])
def test_the_best_in_line_displaces_work_while_another_waits(sort_by):
    a, b = sk.Process("A", time=10), sk.Process("B", time=10, preempt="resume")
    line = sk.Queue("Line", sort_by=sort_by, priority=sk.Attribute("rank"))
    jobs = arrive(0, 0, 1, 2, due=[0, 0, 5, 1], rank=[0, 1, 0, 0], kind=list("abab"))
    assert exited(run_line(jobs, line, sk.By("kind", {"a": a, "b": b}))) == [10, 20, 20, 12]


@pytest.mark.parametrize("sort_by", [DUE, earliest_due])
def test_the_line_is_sorted_again_once_an_urgent_entity_has_passed_through_it(sort_by):
    # At 5 entity 0 leaves for B, which lets entity 3 in and on to C. Entity 1 is then the best, and B has room for it.
    a = sk.Process("A", time=1, capacity=sk.Schedule({0: 0, 50: 1}))
    b = sk.Process("B", time=1, capacity=sk.Schedule({0: 0, 5: 2}))
    line = sk.Queue("Line", capacity=3, sort_by=sort_by, priority=sk.Attribute("rank"), order="lifo")
    jobs = arrive(0, 1, 2, 3, due=[0, 1, 5, 9], rank=[0, 1, 1, 0], kind=list("bbac"))
    route = sk.By("kind", {"a": a, "b": b, "c": sk.Process("C", time=1)})
    assert exited(run_line(jobs, line, route)) == [6, 6, 51, 6]


def test_a_rule_that_returns_nothing_is_refused():
    line = sk.Queue("Line", sort_by=lambda entity, sim: None)
    with pytest.raises(sk.RunError, match=r"'Line' \(sort_by\).*cannot be compared"):
        run_line(arrive(0, 0, 0), line, sk.Process("Desk", time=1))
