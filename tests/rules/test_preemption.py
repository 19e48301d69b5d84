"""Urgent entities that displace others."""

import pytest

import simkit as sk
from tests.rules.cases import BY_RANK, OUT, WORK, arrive, assert_measures, exited, run, run_line, visits

DOCTOR = sk.Resource("Doctor", capacity=1)


def ranked(*jobs, then=(), preempt="resume", **options):
    """Run jobs, each (arrival, priority, time), through one Process."""
    times, rank, work = zip(*jobs, strict=True)
    return run_line(
        arrive(*times, rank=rank, work=work), BY_RANK, sk.Process("D", time=WORK, preempt=preempt, **options), *then
    )


def ward(name, at, priority, time, preempt="resume", needs=DOCTOR):
    process = sk.Process(name, time=time, capacity=1, needs=needs, preempt=preempt)
    return [arrive(*at, name=f"To {name}"), sk.Queue(f"{name} line", priority=priority), process, OUT]


@pytest.mark.parametrize(("preempt", "end"), [("resume", 13), ("restart", 17)])
def test_displaced_work_resumes_or_restarts(preempt, end):
    result = ranked((0, 1, 10), (4, 0, 3), preempt=preempt)
    assert exited(result) == [end, 7]
    assert visits(result, "D") == [0, 4]
    assert_measures(result, "D", utilization=end / 100, max_count=2)


def test_an_equal_priority_displaces_nobody():
    assert exited(ranked((0, 1, 10), (4, 1, 3))) == [10, 13]


def test_nobody_is_displaced_without_preempt():
    assert exited(ranked((0, 1, 10), (4, 0, 3), preempt=None)) == [10, 13]


def test_nobody_is_displaced_while_a_place_is_free():
    assert exited(ranked((0, 1, 10), (4, 0, 3), capacity=2)) == [10, 7]


def test_nobody_is_displaced_while_another_route_is_open():
    desks = [sk.Process(name, time=WORK, preempt="resume") for name in "AB"]
    source = arrive(0, 4, rank=[1, 0], work=[10, 3])
    assert exited(run([source, BY_RANK], [desks, OUT], routes={BY_RANK: sk.FirstOpen(*desks)})) == [10, 7]


def test_the_worst_is_displaced():
    assert exited(ranked((0, 2, 10), (1, 1, 10), (4, 0, 3), capacity=2)) == [13, 11, 7]


def test_the_latest_begun_among_equals_is_displaced():
    assert exited(ranked((0, 1, 10), (1, 1, 10), (4, 0, 3), capacity=2)) == [10, 14, 7]


def test_displaced_work_goes_on_before_its_equals_but_after_its_betters():
    assert exited(ranked((0, 2, 10), (1, 2, 1), (4, 0, 3), (5, 1, 2))) == [15, 16, 7, 9]


def test_displacements_nest():
    assert exited(ranked((0, 2, 10), (1, 1, 5), (2, 0, 1))) == [16, 7, 3]


def test_displaced_work_takes_any_place_that_comes_free():
    assert exited(ranked((0, 1, 5), (1, 2, 10), (4, 0, 20), capacity=2)) == [5, 12, 24]


def test_finished_work_that_is_blocked_is_not_displaced():
    result = ranked((0, 1, 1), (0, 1, 1), (4, 0, 1), then=[sk.Process("Slow", time=10)])
    assert visits(result, "D") == [0, 1, 11]


def test_nobody_is_displaced_into_a_closed_process():
    assert exited(ranked((0, 1, 10), (4, 0, 3), capacity=sk.Schedule({0: 1, 2: 0, 20: 1}))) == [10, 23]


def test_work_is_displaced_when_the_urgent_entity_sets_off():
    steps = BY_RANK, sk.Path("Walk", time=1), sk.Process("Desk", time=WORK, preempt="resume")
    assert exited(run_line(arrive(0, 4, rank=[1, 0], work=[10, 3]), *steps)) == [15, 8]


def test_one_on_the_way_is_displaced_only_once_it_is_working():
    steps = BY_RANK, sk.Path("Walk", time=2), sk.Process("Desk", time=WORK, preempt="resume")
    assert exited(run_line(arrive(0, 1, rank=[1, 0], work=[10, 3]), *steps)) == [17, 7]


@pytest.mark.parametrize("own", ["resume", None])
def test_a_shared_resource_is_taken_from_any_process_that_has_preempt(own):
    assert exited(run(ward("Round", [0], 1, 10), ward("Crash", [4], 0, 3, own))) == [13, 7]


def test_a_shared_resource_is_not_taken_from_a_process_without_preempt():
    assert exited(run(ward("Round", [0], 1, 10, None), ward("Crash", [4], 0, 3))) == [10, 13]


def test_as_many_are_displaced_as_it_takes():
    team = sk.Resource("Team", capacity=2)
    wards = ward("A", [0], 1, 10, needs=team), ward("B", [1], 2, 10, needs=team), ward("C", [4], 0, 3, needs={team: 2})
    assert exited(run(*wards)) == [13, 14, 7]


def test_nobody_is_displaced_in_vain():
    room = sk.Resource("Room", capacity=1)
    wards = ward("A", [0], 1, 10), ward("B", [1], 1, 19, None, room), ward("C", [4], 0, 3, needs=[DOCTOR, room])
    assert exited(run(*wards)) == [10, 20, 23]


def test_displaced_work_keeps_what_it_seized():
    beds = sk.Resource("Beds", capacity=1)
    source, line, *rest = ward("Round", [0, 1], 1, 10)
    result = run([source, line, sk.Seize("Take", resource=beds), *rest], ward("Crash", [4], 0, 3))
    assert exited(result) == [13, 23, 7]


def test_displaced_work_may_itself_displace_worse_work():
    team = sk.Resource("Team", capacity=2)
    source, line, process, _ = ward("A", [0], 1, 10, needs=team)
    urgent = [arrive(4, name="Urgent"), sk.Queue("Urgent line", priority=0), process]
    # The urgent entity takes A's place and one of the team, so B works on, and A's first waits for its place.
    assert exited(run([source, line, process, OUT], ward("B", [1], 2, 30, needs=team), urgent)) == [20, 31, 14]


def test_preemption_cannot_go_with_leaving_in_order():
    # The urgent entity would keep its place until the one it displaced had left, who needs that place to finish.
    with pytest.raises(sk.ModelError, match="in_order"):
        ranked((0, 1, 10), (4, 0, 3), in_order=True)


def test_a_choice_of_resources_is_preempted_once_a_unit_on_overtime_has_gone():
    # From 1 two units are in use and one is on offer, so displacing the long job frees nothing until 5.
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 2, 1: 1}))
    either = sk.FirstOpen(staff, sk.Resource("Late", capacity=sk.Schedule({0: 0, 90: 1})))
    urgent = sk.Process("Urgent", time=1, capacity=1, needs=either)
    result = run(
        [arrive(0), sk.Process("Short", time=5, capacity=1, needs=staff), OUT],
        [arrive(0, name="More"), sk.Process("Long", time=50, capacity=1, needs=staff, preempt="resume"), OUT],
        [arrive(2, name="Calls"), sk.Queue("First", priority=-1), urgent, OUT],
    )
    assert exited(result) == [5, 51, 6]
