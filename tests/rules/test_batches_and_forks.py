"""Entities that travel together, and one entity worked on side by side."""

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, WORK, arrive, assert_measures, exited, exits, model_of, run, run_line, visits

FORK, JOIN, UNBATCH = sk.Fork("Fork"), sk.Join("Join"), sk.Unbatch("Unbatch")


def test_a_batch_is_ready_when_full_or_when_its_first_has_waited_long_enough():
    assert exited(run_line(arrive(0, 1, 2, 4), LINE, sk.Batch("Box", size=3, max_wait=5))) == [2, 2, 2, 9]


def test_one_who_arrives_as_the_wait_runs_out_misses_the_batch():
    assert exited(run_line(arrive(0, 5), sk.Batch("Box", size=3, max_wait=5))) == [5, 10]


def test_a_ready_batch_keeps_filling_until_it_leaves_but_not_past_its_size():
    result = run_line(arrive(0, 2, 5, 6, 7), sk.Batch("Box", size=3, max_wait=1), sk.Process("Oven", time=10))
    assert exited(result) == [11, 21, 21, 21, 31]


def test_a_batch_takes_one_place_and_has_its_first_members_attributes():
    result = run_line(arrive(0, 0, 0, 0, work=[5, 1, 2, 9]), sk.Batch("Box", size=2), sk.Process("Oven", time=WORK))
    assert exited(result) == [5, 5, 7, 7]
    assert result.entities["work"].tolist() == [5, 1, 2, 9]
    assert_measures(result, "Oven", entered=4, max_count=2, utilization=0.07)


def test_a_batch_needs_staff_once():
    oven = sk.Process("Oven", time=5, capacity=None, needs=sk.Resource("Staff", capacity=2))
    assert exited(run_line(arrive(*[0] * 6), sk.Batch("Box", size=2), oven)) == [5, 5, 5, 5, 10, 10]


def test_batches_may_be_kept_apart_by_an_attribute():
    assert exited(run_line(arrive(0, 1, 2, 3, 4, kind=list("abbaa")), sk.Batch("Box", size=2, by="kind"))) == [
        3,
        2,
        2,
        3,
        None,
    ]


def test_members_go_their_own_ways_after_an_unbatch():
    chain = [arrive(0, 1, kind=["a", "b"]), sk.Batch("Box", size=2), UNBATCH]
    assert exits(run(chain, routes={UNBATCH: sk.By("kind", {"a": OUT, "b": sk.Exit("B")})})) == ["Out", "B"]


def test_an_unbatch_is_open_only_while_it_is_empty():
    result = run_line(arrive(*[0] * 6), sk.Batch("Box", size=3), UNBATCH, sk.Process("Desk", time=5))
    assert visits(result, "Unbatch") == [0, 0, 0, 10, 10, 10]
    assert exited(result) == [5, 10, 15, 20, 25, 30]


def test_an_unbatch_undoes_one_level():
    steps = sk.Batch("Box", size=2), sk.Batch("Pallet", size=2), UNBATCH, sk.Process("Desk", time=5)
    assert exited(run_line(arrive(0, 1, 2, 3), *steps)) == [8, 8, 13, 13]


def test_what_is_assigned_to_a_batch_reaches_its_members():
    steps = sk.Batch("Box", size=2), sk.Assign("Tag", attributes={"work": 7}), UNBATCH, sk.Path("Road", time=WORK)
    assert exited(run_line(arrive(0, 0, work=[1, 2]), *steps)) == [7, 7]


def test_a_batch_that_exits_gives_back_what_each_member_held():
    steps = sk.Seize("Take", resource=sk.Resource("Cards", capacity=2)), sk.Batch("Box", size=2), sk.Path("P", time=5)
    assert exited(run_line(arrive(0, 0, 0, 0), LINE, *steps)) == [5, 5, 10, 10]


def test_a_join_waits_for_the_slowest_branch_and_the_system_counts_one_entity():
    result = run_line(arrive(0), FORK, [sk.Process("A", time=2), sk.Process("B", time=5)], JOIN)
    assert exited(result) == [5]
    assert_measures(result, "System", "system", entered=1, left=1, max_count=1, mean_time=5)
    assert_measures(result, "A", entered=1, mean_time=2)
    assert_measures(result, "B", entered=1, mean_time=5)


def test_a_join_merges_copies_of_the_same_entity():
    branches = [sk.Path("A", time=sk.Attribute("a")), sk.Path("B", time=sk.Attribute("b"))]
    assert exited(run_line(arrive(0, 0, a=[1, 8], b=[9, 2]), FORK, branches, JOIN)) == [9, 8]


def test_a_fork_is_open_only_while_it_is_empty():
    result = run_line(arrive(0, 0, 0), LINE, FORK, [sk.Process("A", time=1), sk.Process("B", time=5)], JOIN)
    assert visits(result, "A") == [0, 1, 5]
    assert exited(result) == [5, 10, 15]


def test_branches_compete_for_staff():
    staff = sk.Resource("Staff", capacity=1)
    branches = [sk.Process(name, time=time, capacity=1, needs=staff) for name, time in (("A", 2), ("B", 5))]
    assert exited(run_line(arrive(0), FORK, branches, JOIN)) == [7]


def test_forks_nest():
    inner, rejoin, slow = sk.Fork("Inner"), sk.Join("Rejoin"), sk.Process("C", time=4)
    chains = (
        [inner, [sk.Process("A", time=1), sk.Process("B", time=3)], rejoin, sk.Path("D", time=2), JOIN],
        [slow, JOIN],
    )
    assert exited(run([arrive(0), FORK, [inner, slow]], *chains, [JOIN, OUT])) == [5]


def test_an_attribute_set_in_any_branch_is_kept():
    branches = [sk.Assign("A", attributes={"x": 1}), sk.Assign("B", attributes={"work": 6})]
    result = run_line(arrive(0, work=[1]), FORK, branches, JOIN, sk.Process("Desk", time=WORK))
    assert result.entities[["exited", "x", "work"]].to_numpy().tolist() == [[6, 1, 6]]


def test_a_resource_seized_before_a_fork_is_held_once_until_the_exit():
    steps = (
        sk.Seize("Take", resource=sk.Resource("Bed", capacity=1)),
        FORK,
        [sk.Path("A", time=2), sk.Path("B", time=5)],
    )
    assert exited(run_line(arrive(0, 0), LINE, *steps, JOIN)) == [5, 10]


def test_a_batch_may_be_forked():
    steps = sk.Batch("Box", size=2), FORK, [sk.Process("A", time=2), sk.Process("B", time=5)], JOIN, UNBATCH
    result = run_line(arrive(0, 1), *steps, sk.Process("Desk", time=1))
    assert exited(result) == [7, 8]
    assert_measures(result, "B", entered=2, utilization=0.05)


@pytest.mark.parametrize("escape", ["route", "renege"])
def test_no_branch_may_escape_its_join(escape):
    a, b = sk.Process("A", time=1), sk.Queue("B", **({"patience": 1, "renege_to": OUT} if escape == "renege" else {}))
    with pytest.raises(sk.ModelError, match="Join"):
        routes = {b: sk.Cycle([JOIN, OUT]) if escape == "route" else JOIN}
        run([arrive(0), FORK, [a, b]], [a, JOIN, OUT], routes=routes)


def test_an_attribute_set_on_a_blocked_batch_reaches_every_member():
    tray, oven = sk.Batch("Tray", size=3), sk.Process("Oven", time=500)

    def label(batch, sim):
        batch["size"] = len(batch.members)
        return oven

    model = model_of([arrive(*range(6)), tray], [oven, OUT])
    model.route(tray, label, to=[oven])
    assert sk.run(model).entities["size"].tolist() == [3] * 6


@pytest.mark.parametrize(("kind", "message"), [("plain", "without passing a Fork"), ("forked", "before their Join")])
def test_a_shared_station_that_sorts_copies_wrongly_stops_the_run(kind, message):
    shared, join, fork = sk.Process("Shared", time=1), sk.Join("Join"), sk.Fork("Fork")
    sources = {"plain": shared, "forked": fork}
    chains = [[arrive(0, name=name) if name == kind else sk.Arrivals(name, rate=0), to] for name, to in sources.items()]
    model = sk.Model("M", duration=9)
    for chain in (*chains, [fork, [shared, join]], [join, OUT]):
        model.connect(*chain)
    model.route(shared, lambda entity, sim: join if kind == "plain" else OUT, to=[join, OUT])
    with pytest.raises(sk.RunError, match=message):
        sk.run(model)
