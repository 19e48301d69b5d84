"""Work in steps, wrap-up, changeover tables, crews and maintenance, and needs that depend on the entity."""

import pytest

import simkit as sk
from tests.rules.cases import BY_RANK, LINE, OUT, WORK, arrive, assert_measures, exited, model_of, run, run_line, visits

OPERATOR, FITTER = sk.Resource("Operator"), sk.Resource("Fitter")
ANN, BOB = sk.Resource("Ann"), sk.Resource("Bob")


def test_machines_share_an_operator_for_one_step():
    steps = [sk.Step("Load", 1, needs=OPERATOR), sk.Step("Run", 8)]
    result = run_line(arrive(0, 0), LINE, sk.Process("Mill", time=steps, capacity=2), duration=10.5)
    assert exited(result) == [9, 10]
    assert_measures(result, "Mill", no_staff=1 / 21, utilization=18 / 21)
    assert_measures(result, "Mill: Wait for Load", "step", left=2, mean_time=0.5)


def test_units_that_the_next_step_needs_are_kept():
    steps = [sk.Step("Load", 1, needs=OPERATOR), sk.Step("Check", 2, needs=OPERATOR), sk.Step("Run", 5)]
    assert exited(run_line(arrive(0, 0), LINE, sk.Process("Mill", time=steps, capacity=2))) == [8, 11]


def test_units_of_the_process_count_towards_a_step():
    mill = sk.Process("Mill", time=[sk.Step("Load", 1, needs=OPERATOR)], capacity=1, needs=OPERATOR)
    assert exited(run_line(arrive(0), mill)) == [1]


def test_a_step_can_be_displaced_and_gets_its_needs_back():
    steps = [sk.Step("Load", 4, needs=OPERATOR), sk.Step("Run", 1)]
    urgent = [
        arrive(1, name="Calls"),
        sk.Queue("Urgent", priority=-1),
        sk.Process("Phone", time=2, capacity=1, needs=OPERATOR),
        OUT,
    ]
    assert exited(run([arrive(0), sk.Process("Mill", time=steps, preempt="resume"), OUT], urgent)) == [7, 3]


def test_wrap_up_keeps_the_place_but_not_the_entity():
    result = run_line(arrive(0, 0), LINE, sk.Process("Agent", time=4, wrap_up=2), duration=12)
    assert exited(result) == [4, 10]
    assert_measures(result, "Agent", utilization=1, mean_time=4)


def test_wrap_up_keeps_the_needs_and_a_drain_waits_for_it():
    agents = sk.Process("Agent", time=4, wrap_up=2, capacity=None, needs=OPERATOR)
    result = run_line(arrive(0, 0), LINE, agents, duration=1, drain=True)
    assert (exited(result), result.end) == ([4, 10], 12)


def test_a_place_is_kept_until_both_wrap_up_and_blocking_are_over():
    steps = sk.Process("Agent", time=1, wrap_up=2), sk.Process("Gate", time=0, capacity=sk.Schedule({0: 0, 5: 1}))
    result = run_line(arrive(0, 0), LINE, *steps, duration=10)
    assert visits(result, "Agent") == [0, 5]
    assert_measures(result, "Agent", utilization=0.6, blocked=0.2)


def test_a_wrap_up_can_fail():
    agent = sk.Process("Agent", time=4, wrap_up=2, failures=sk.Failures(after=5, repair=3))
    assert exited(run_line(arrive(0, 0), LINE, agent)) == [4, 13]


def test_a_changeover_table():
    mill = sk.Process("Mill", time=1, changeover=sk.Changeover("kind", {("a", "b"): 5, ("b", "a"): 9}))
    assert exited(run_line(arrive(0, 0, 0, kind=list("aba")), LINE, mill)) == [1, 7, 17]


def test_a_missing_pair_is_named():
    mill = sk.Process("Mill", time=1, changeover=sk.Changeover("kind", {("a", "b"): 5}))
    with pytest.raises(sk.SimkitError, match="from 'b' to 'a'"):
        run_line(arrive(0, 0, 0, kind=list("aba")), LINE, mill)


def test_a_changeover_waits_for_its_needs_and_a_rule_can_avoid_it():
    setter = sk.Resource("Setter", capacity=sk.Schedule({0: 0, 10: 1}))
    mill = sk.Process("Mill", time=1, changeover=sk.Changeover("kind", 2, needs=setter))
    line = sk.Queue("Line", sort_by=lambda e, sim: e["kind"] not in sim["Mill"].setups)
    assert exited(run_line(arrive(0, 0, 0, kind=list("aba")), line, mill)) == [1, 13, 2]


def test_machines_wait_for_one_fitter():
    mill = sk.Process("Mill", time=10, capacity=2, failures=sk.Failures(6, 5, needs=FITTER))
    assert exited(run_line(arrive(0, 0), LINE, mill)) == [15, 20]


def test_a_repair_uses_the_operator_that_its_place_holds():
    mill = sk.Process("Mill", time=10, capacity=1, needs=OPERATOR, failures=sk.Failures(6, 5, needs=OPERATOR))
    assert exited(run_line(arrive(0), mill)) == [15]


def test_a_repair_that_has_begun_runs_on_off_shift():
    fitter = sk.Resource("Fitter", capacity=sk.Schedule({0: 1, 7: 0}))
    assert exited(run_line(arrive(0), sk.Process("Mill", time=10, failures=sk.Failures(6, 5, needs=fitter)))) == [15]


def test_maintenance_after_every_second_job():
    mill = sk.Process("Mill", time=4, failures=sk.Failures(2, 3, clock="count", planned=True))
    result = run_line(arrive(0, 0, 0), LINE, mill, duration=20)
    assert exited(result) == [4, 8, 15]
    assert_measures(result, "Mill", maintenance=3 / 20, down=0)


@pytest.mark.parametrize(("after", "expected"), [(6, [4, 8, 15]), (8, [4, 8, 15]), (9, [4, 8, 12])])
def test_a_planned_stop_waits_for_the_job_in_hand(after, expected):
    mill = sk.Process("Mill", time=4, failures=sk.Failures(after, 3, planned=True))
    assert exited(run_line(arrive(0, 0, 0), LINE, mill)) == expected


def test_stops_that_fall_due_together_come_in_turn_and_clocks_stand_still():
    mill = sk.Process(
        "Mill", time=8, failures=[sk.Failures(5, 2), sk.Failures(5, 3), sk.Failures(7, 1, clock="calendar")]
    )
    assert exited(run_line(arrive(0), mill)) == [8 + 2 + 3 + 1]


def test_a_deadlock_over_a_crew_is_named():
    mill = sk.Process("Mill", time=10, failures=sk.Failures(6, 5, needs=FITTER))
    with pytest.raises(sk.DeadlockError, match=r"time 6.*'Mill'.*'Fitter'"):
        run_line(arrive(0), sk.Seize("Take", resource=FITTER), mill)


@pytest.mark.parametrize(("in_order", "expected"), [(True, [4, 8, 8]), (False, [4, 8, 4])])
def test_an_amount_may_depend_on_the_entity(in_order, expected):
    quay = sk.Process("Quay", time=4, capacity=None, needs={sk.Resource("Cranes", capacity=3): sk.Attribute("gangs")})
    assert exited(run_line(arrive(0, 0, 0, gangs=[2, 2, 1]), sk.Queue("Line", in_order=in_order), quay)) == expected


def test_one_unit_of_the_first_resource_that_has_one_free():
    result = run_line(arrive(0, 0, 0), LINE, sk.Process("Desk", time=5, capacity=None, needs=sk.FirstOpen(ANN, BOB)))
    assert exited(result) == [5, 5, 10]
    assert result.summary("resource")["entered"].to_dict() == {"Ann": 2, "Bob": 1}


def test_a_named_unit_is_not_also_the_first_that_is_free():
    desk = sk.Process("Desk", time=5, capacity=None, needs=[sk.FirstOpen(ANN, BOB), ANN])
    assert run_line(arrive(0), desk).summary("resource")["entered"].to_dict() == {"Ann": 1, "Bob": 1}


def test_needs_are_drawn_after_an_assign_on_the_way_and_only_once():
    sort = sk.Assign("Sort", attributes={"kind": sk.Cycle(["a", "a", "b"])})
    desk = sk.Process("Desk", time=5, capacity=None, needs=sk.By("kind", {"a": ANN, "b": BOB}))
    result = run_line(arrive(0, 0, 0), LINE, sort, desk)
    assert (exited(result), result.entities["kind"].tolist()) == ([5, 10, 10], ["a", "a", "b"])


def test_an_amount_that_could_never_be_met_is_an_error():
    quay = sk.Process("Quay", time=4, capacity=None, needs={sk.Resource("Cranes", capacity=3): lambda e, sim: 4})
    with pytest.raises(sk.RunError, match="needs 4 of 'Cranes', which never has more than 3"):
        run_line(arrive(0), LINE, quay)


def in_two_parts(entity, sim):
    yield sim.env.timeout(4)
    yield sim.env.timeout(6)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"failures": sk.Failures(after=7, repair=5)}, [15, 30]),
        ({"capacity": sk.Schedule({0: 1, 3: 0, 8: 1}), "at_closing": "pause"}, [15, 25]),
        ({"preempt": "resume"}, [20, 15]),
        ({"changeover": sk.Changeover("rank", 3)}, [10, 23]),
    ],
)
def test_the_timeouts_of_a_generator_stop_and_go_on_as_a_time_does(options, expected):
    for work in ({"work": in_two_parts}, {"time": 10}):
        result = run_line(arrive(0, 5, rank=[2, 1]), BY_RANK, sk.Process("Desk", **work, **options))
        assert exited(result) == expected


def test_a_generator_can_be_interrupted_by_the_users_code():
    def work(entity, sim):
        sim.state.worker = sim.env.active_process
        try:
            yield sim.env.timeout(entity["work"])
        except Exception:
            yield sim.env.timeout(1)

    def boss(sim):
        yield sim.env.timeout(3)
        sim.state.worker.interrupt()

    model = model_of([arrive(0, 0, work=[50, 2]), LINE, sk.Process("Desk", work=work), OUT])
    model.background(boss)
    assert exited(sk.run(model)) == [4, 6]


def test_the_time_of_a_step_is_a_value():
    assert exited(
        run_line(arrive(0, work=[3]), sk.Process("Mill", time=[sk.Step("A", WORK), sk.Step("B", "90s")]))
    ) == [4.5]


def test_work_that_holds_one_of_several_resources_can_be_displaced_for_any_of_them():
    desk = sk.Process("Desk", time=4, capacity=None, preempt="resume", needs=sk.FirstOpen(ANN, BOB))
    assert exited(run_line(arrive(0, 0, 1, rank=[1, 2, 0]), BY_RANK, desk)) == [4, 7, 5]
