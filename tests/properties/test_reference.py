"""The kernel makes the moves that a literal reading of the rules makes, and those that the last release made."""

import json
import random
from collections import Counter
from functools import cache
from types import SimpleNamespace

import pandas as pd

import simkit as sk
from simkit.log import Kind
from tests.properties import earlier_runs
from tests.properties.comparing import HORIZON, assert_same, numbered, outcome, rows_of, stock_of, trips_of
from tests.properties.factories import Factory
from tests.properties.reference.world import World
from tests.properties.seeds import SEEDS, holds_for


def check_against_reference(case):
    """Gives the kinds of row and of component that were compared."""
    result, error = outcome(case.model, HORIZON)
    world = World(case.model).run(HORIZON)
    before = min(HORIZON, world.in_doubt_from, result.log.end if error else HORIZON)
    rows = rows_of(result, before)
    assert_same(numbered(rows), numbered(world.rows), before)
    assert_same(stock_of(result), world.stock, before)
    assert_same(trips_of(result), world.trips, before)
    if world.is_over and before == HORIZON:
        assert result.log.end == world.now
    entered = {row[3] for row in rows if row[2] is Kind.ENTER}
    return {row[2].name for row in rows} | {type(each).__name__ for each in world.parts if each.name in entered}


@cache
def compared(seed):
    return check_against_reference(Factory(seed))


def test_the_kernel_and_the_reference_write_the_same_log():
    holds_for(SEEDS, compared)


def rival_lines(seed):
    """Queues whose rule changes its mind over time, and which compete for the same desks or the same staff."""
    rng, model, out = random.Random(seed), sk.Model("Rivals", duration=40), sk.Exit("Out")
    needs = rng.choice([None, sk.Resource("Staff", capacity=rng.randint(1, 2))])
    desks = [sk.Process(name, time=sk.Attribute("work"), capacity=rng.randint(1, 2), needs=needs) for name in "AB"]
    model.route(desks, out)
    for name in "XYZ":
        rows = [(rng.randrange(25), rng.randint(1, 5), rng.randrange(40), rng.randrange(2)) for _ in range(8)]
        line = sk.Queue(
            name,
            sort_by=lambda entity, sim: (entity["due"] - sim.now) / entity["work"],
            priority=rng.choice([None, sk.Attribute("rank")]),
            order=rng.choice(["fifo", "lifo"]),
            in_order=rng.random() < 0.7,
        )
        model.connect(
            sk.Arrivals(f"To {name}", times=pd.DataFrame(rows, columns=["time", "work", "due", "rank"])), line
        )
        model.route(line, rng.choice([*desks, sk.FirstOpen(*desks)]))
    for desk in desks:
        model.connect(sk.Arrivals(f"To {desk.name}", times=pd.DataFrame({"time": [9], "work": [1]})), desk)
    return SimpleNamespace(model=model)


def test_they_agree_where_dispatching_rules_change_over_time():
    holds_for(SEEDS[::3], lambda seed: check_against_reference(rival_lines(seed)))


def test_the_models_reach_every_kind_of_row_and_component():
    models = Counter(name for seed in SEEDS for name in compared(seed))
    wanted = [kind.name for kind in Kind if kind is not Kind.CARRY]
    wanted += ["Entry", "Queue", "Process", "Bag", "Path", "Conveyor", "Transport", "Assign", "Seize", "Release"]
    wanted += ["Batch", "Unbatch", "Fork", "Join"]
    assert {name: models[name] for name in wanted if models[name] < 3} == {}


def test_without_ties_a_seed_gives_the_run_that_it_gave_in_the_last_release():
    digests = json.loads(earlier_runs.DIGESTS.read_text())
    assert [seed for seed, digest in enumerate(digests) if earlier_runs.digest(seed) != digest] == []
