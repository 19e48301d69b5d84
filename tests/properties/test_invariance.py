"""What must make no difference to a run."""

import random

import pandas as pd
import simpy

import simkit as sk
from simkit.log import Kind
from tests.properties.comparing import HORIZON, assert_same, numbered, outcome, rows_of, stock_of
from tests.properties.factories import Factory
from tests.properties.random_models import OUT
from tests.properties.reference.world import World
from tests.properties.seeds import SEEDS, holds_for


def check_bystanders(case):
    before = numbered(rows_of(outcome(case.model)[0]))
    model, rng = case.model, random.Random(case.seed)
    parts = World(model).parts
    firsts = [each for each in case.firsts if not parts[each].varies()]  # a waiter would use up a draw of the others
    never = sk.Resource("Never", capacity=sk.Schedule({0: 0, 1000: 1}))
    model.connect(
        sk.Arrivals("Idle", rate=0, attributes=dict.fromkeys(case.attributes(1), 1) | {"kind": "a"}), case.firsts[0]
    )
    for n in range(3):
        times = pd.DataFrame({"time": [case.length(0, 9)], **case.attributes(1)})
        line = sk.Arrivals(f"Idle {n}", times=times), sk.Queue(f"Idle line {n}", priority=rng.choice([-3, 0, 3]))
        wanted = sk.Seize(f"Idle gate {n}", resource=never), rng.choice(firsts)
        desk = sk.Process(f"Idle desk {n}", time=1, capacity=1, needs=[*case.resources, never], preempt="resume")
        model.connect(*line, *rng.choice([wanted, wanted, (desk, OUT)]))
    rows = rows_of(outcome(model)[0])
    idle = sorted({row[1] for row in rows if row[2] is Kind.ENTER and row[3].startswith("Idle")})
    after = [(t, e - sum(each < e for each in idle), *more) for t, e, *more in rows if e not in idle]
    assert_same(before, numbered(after))


def check_stepping(case):
    whole, error = outcome(case.model, HORIZON)
    end = min(whole.end, 60)
    sim, rng = sk.Simulation(case.model), random.Random(case.seed)
    while not error and whole.end < HORIZON and not sim.finished and sim.now < end - 3:
        if rng.random() < 0.7:
            sim.step()
        else:
            sim.run(until=int(sim.now) + rng.randint(1, 3))
        if rng.random() < 0.1:
            sim.result()
    assert_same(rows_of(whole), rows_of(sim.result()), sim.now)


def check_own_environment(case):
    whole, _ = outcome(case.model, HORIZON)
    if whole.end < HORIZON:
        hosted, _ = outcome(case.model, env=simpy.Environment())
        assert_same(rows_of(whole), rows_of(hosted))
        assert_same(stock_of(whole), stock_of(hosted))


def check_scaling(case):
    whole, small = outcome(case.model)[0], outcome(Factory(case.seed, scale=0.1, drain=False, chance=True).model)[0]
    assert_same(rows_of(whole), [(time * 10, *more) for time, *more in rows_of(small)])


def check_saving_and_showing(case, path):
    result, _ = outcome(case.model, 45)
    result.save(path)
    loaded = sk.load(path)
    tables = [lambda each, of=of: each.summary(of=of) for of in ("component", "resource", "step", "stock", "system")]
    for table in [*tables, lambda each: each.entities, lambda each: each.visits, lambda each: each.trace()]:
        pd.testing.assert_frame_equal(table(result), table(loaded))
    trace = result.trace()
    assert len(trace) >= len(result.visits)
    assert trace["message"].str.len().gt(0).all()
    assert case.model.name in sk.animate(loaded)._repr_html_()


def test_a_source_a_component_or_a_waiter_that_gets_nothing_changes_nobody_elses_moves():
    holds_for(SEEDS[::2], lambda seed: check_bystanders(Factory(seed, drain=False)))


def test_stepping_pausing_and_snapshots_change_nothing():
    holds_for(SEEDS[::4], lambda seed: check_stepping(Factory(seed, chance=True)))


def test_the_users_own_environment_changes_nothing():
    holds_for(SEEDS[1::4], lambda seed: check_own_environment(Factory(seed, chance=True)))


def test_times_a_tenth_as_long_give_the_same_moves():
    holds_for(SEEDS[2::4], lambda seed: check_scaling(Factory(seed, drain=False, chance=True)))


def test_a_saved_run_keeps_every_table_and_can_be_traced_and_animated(tmp_path):
    holds_for(SEEDS[::19], lambda seed: check_saving_and_showing(Factory(seed, chance=True), tmp_path / "run.simkit"))
