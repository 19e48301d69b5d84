"""The end of a run, and running until empty."""

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, arrive, assert_measures, exited, model_of, run, run_line, visits


def test_unfinished_entities_remain_at_the_end():
    result = run_line(arrive(1, 2, 3), LINE, sk.Process("Desk", time=6), duration=10)
    assert_measures(result, "System", "system", left=1, remaining=2)
    assert_measures(result, "Desk", utilization=0.9)
    assert result.end == 10


def test_a_drained_run_goes_on_until_it_is_empty():
    result = run_line(arrive(1, 2, 3), LINE, sk.Process("Desk", time=6), duration=10, drain=True)
    assert visits(result, "Line", "left") == [1 + 0, 2 + 5, 3 + 10]
    assert result.end == 19


def test_what_is_due_exactly_at_the_end_does_not_happen():
    assert exited(run_line(arrive(0, 5, 10), sk.Process("Desk", time=5), duration=10)) == [5, None]


def test_nobody_arrives_at_or_after_the_duration_of_a_drained_run():
    assert exited(run_line(sk.Arrivals("In", gap=5), sk.Process("D", time=20), duration=10, drain=True)) == [25]


def test_on_demand_stops_at_the_duration():
    source = sk.Arrivals("Stock", on_demand=True)
    assert exited(run_line(source, sk.Process("Desk", time=5), duration=10, drain=True)) == [5, 10]


def test_a_drained_run_that_is_empty_early_ends_at_its_duration():
    assert run_line(arrive(1), sk.Process("Desk", time=1), duration=10, drain=True).end == 10


def test_the_warm_up_is_part_of_the_duration():
    result = run_line(arrive(1, 5, 12), sk.Process("Desk", time=1), duration=10, warmup=4)
    assert (result.end, result.entities["warmup"].tolist()) == (10, [True, False])


def test_what_has_closed_for_good_works_overtime_at_its_last_capacity():
    desk = sk.Process("Desk", time=6, capacity=sk.Schedule({0: 1, 6: 2, 10: 0}))
    result = run_line(arrive(*[0] * 5), LINE, desk, duration=10, drain=True)
    assert exited(result) == [6, 12, 12, 18, 18]
    assert_measures(result, "Desk", utilization=1, overtime=2 * 8)


def test_overtime_begins_at_the_duration_not_at_an_earlier_closing():
    desk = sk.Process("Desk", time=3, capacity=sk.Schedule({0: 1, 2: 0}))
    assert exited(run_line(arrive(0, 0), LINE, desk, duration=10, drain=True)) == [3, 13]


@pytest.mark.parametrize("shifts", [sk.Schedule({0: 1, 2: 0}, repeat=30), sk.Schedule({0: 1, 2: 0, 30: 1})])
def test_what_will_open_again_works_no_overtime(shifts):
    desk = sk.Process("Desk", time=3, capacity=shifts)
    assert exited(run_line(arrive(0, 0), LINE, desk, duration=10, drain=True)) == [3, 33]


def test_a_resource_works_overtime_and_paused_work_goes_on():
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 1, 4: 0}))
    desk = sk.Process("Desk", time=6, capacity=1, needs=staff, at_closing="pause")
    assert exited(run_line(arrive(0, 0), LINE, desk, duration=10, drain=True)) == [12, 18]


def test_a_partial_batch_leaves_when_arrivals_stop():
    assert exited(run_line(arrive(0, 1), sk.Batch("Box", size=3), duration=10, drain=True)) == [10, 10]


def test_a_partial_batch_waits_for_all_that_can_still_reach_it():
    steps = LINE, sk.Process("Desk", time=6), sk.Batch("Box", size=3)
    assert exited(run_line(arrive(*[0] * 5), *steps, duration=10, drain=True)) == [18, 18, 18, 30, 30]


def test_a_partial_batch_does_not_wait_for_those_past_it():
    steps = sk.Batch("Box", size=2), sk.Process("Oven", time=50, capacity=2)
    assert exited(run_line(arrive(0, 0, 1), *steps, duration=10, drain=True)) == [50, 50, 60]


def test_partial_batches_in_a_row_leave_in_turn():
    steps = sk.Batch("Box", size=2), sk.Process("Wrap", time=1), sk.Batch("Pallet", size=5)
    assert exited(run_line(arrive(0, 0, 1), *steps, duration=10, drain=True)) == [11, 11, 11]


def batches_that_hold_every_card(delay):
    take = sk.Seize("Take", resource=sk.Resource("Cards", capacity=2))
    steps = sk.Path("Road", time=delay), LINE, take, sk.Batch("Box", size=2, by="kind"), sk.Process("Oven", time=1)
    return run_line(arrive(0, 0, 0, kind=list("abc")), *steps, duration=10, drain=True)


def test_in_a_drain_a_partial_batch_leaves_if_its_members_hold_what_the_rest_need():
    assert exited(batches_that_hold_every_card(delay=20)) == [21, 22, 23]


def test_before_the_drain_that_is_a_deadlock():
    with pytest.raises(sk.DeadlockError, match="Box"):
        batches_that_hold_every_card(delay=2)


def test_a_partial_batch_stays_in_a_run_that_is_not_drained():
    assert exited(run_line(arrive(0, 1), sk.Batch("Box", size=3))) == [None, None]


def ticking(sim):
    while True:
        yield sim.env.timeout(1)


@pytest.mark.parametrize("timer", ["none", "shifts", "failures", "background"])
def test_a_model_that_cannot_empty_says_who_is_stuck_whatever_keeps_ticking(timer):
    options = {
        "shifts": {"capacity": sk.Schedule({0: 1, 3: 2}, repeat=5)},
        "failures": {"failures": sk.Failures(after=3, repair=1, clock="calendar")},
    }
    other = [arrive(0, name="Other"), sk.Process("Elsewhere", time=1, **options.get(timer, {})), OUT]
    model = model_of([arrive(0), LINE, sk.Process("Shut", time=1, capacity=0), OUT], other, drain=True)
    if timer == "background":
        model.background(ticking)
    with pytest.raises(sk.RunError, match="Line"):
        sk.run(model)


def test_shifts_that_never_overlap_cannot_empty_the_model():
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 1, 5: 0}, repeat=10))
    desk = sk.Process("Desk", time=1, needs=staff, capacity=sk.Schedule({0: 0, 5: 1}, repeat=10))
    with pytest.raises(sk.RunError, match="Line"):
        run_line(arrive(0), LINE, desk, drain=True)


def test_an_entity_that_circles_for_ever_is_an_error_in_a_drained_run():
    desk = sk.Process("Desk", time=1)
    with pytest.raises(sk.RunError, match=r"Desk|Line"):
        run([arrive(0, stay=[True]), LINE, desk], routes={desk: sk.By("stay", {True: LINE}, default=OUT)}, drain=True)


def test_a_long_drain_is_no_error_while_timers_tick():
    other = sk.Process("Elsewhere", time=1, capacity=sk.Schedule({0: 1, 1: 2}, repeat=2))
    chains = [arrive(0), sk.Process("Slow", time=3e4), OUT], [arrive(0, name="Other"), other, OUT]
    assert run(*chains, duration=10, drain=True).end == 3e4


def test_work_that_only_fails_again_and_again_is_stuck_and_not_going_round(monkeypatch):
    monkeypatch.setattr(sk.limits, "rows", 20_000)
    # The fitter is on duty only while the machine is broken.
    fitter = sk.Resource("Fitter", capacity=sk.Schedule({0: 0, 6: 1, 7: 0}, repeat=8))
    failures = sk.Failures(after=5, repair=3, clock="calendar")
    machine = sk.Process("Machine", time=[sk.Step("Fit", 1, needs=fitter)], failures=failures)
    with pytest.raises(sk.RunError, match=r"nobody has moved since .* 1 in 'Machine'"):
        run_line(arrive(0), machine, duration=1, drain=True)
