"""What must hold in any model. SIMKIT_SEEDS=5000 tries more of them."""

import json
import os
import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

import simkit as sk
from simkit.log import Kind
from tests.properties import earlier_runs
from tests.properties.precedence import PrecedenceReplay
from tests.properties.random_models import RandomModel
from tests.properties.replay import Replay

SEEDS = range(int(os.environ.get("SIMKIT_SEEDS", 240)))
SHARES = ["utilization", "blocked", "reserved", "down"]
LONG = 3000


def holds_for(seeds, check):
    for seed in seeds:
        try:
            check(seed)
        except Exception as error:
            error.add_note(f"In the model of seed {seed}")
            raise


@cache
def replayed(seed):
    case = RandomModel(seed)
    result, deadlock = case.run()
    replay = Replay(case, result).check()
    if case.drain and not deadlock:
        assert not replay.where
        assert not any(replay.in_use.values())
    return replay.seen + Counter(deadlock=bool(deadlock))


def check_precedence(seed):
    features = ("needs", "preempt" if seed % 3 else "priority")
    case = RandomModel(seed, features=features, without=("batch", "fork"))
    return PrecedenceReplay(case, case.run()[0]).check().seen


def check_tables(seed):
    case = RandomModel(seed)
    result, _ = case.run()
    entities, replay = result.entities, Replay(case, result).check()
    for name, options in case.options.items():
        if "times" in options:
            assert entities["created"][entities["source"] == name].tolist() == options["times"]["time"].tolist()
    system = result.summary(of="system").iloc[0]
    assert system["entered"] == len(entities)
    assert system["remaining"] == entities["exit"].isna().sum() == len({entity for entity, _ in replay.where})
    components = result.summary()
    for name in case.routes:
        assert components.at[name, "remaining"] == len(replay.inside[name]), name
    for of in ("component", "resource"):
        table = result.intervals(7, of=of)
        assert (table["initial"] + table["entered"] - table["left"] == table["remaining"]).all()
        shares = table.reindex(columns=SHARES).fillna(0).to_numpy()
        assert (shares > -1e-9).all()
        assert (shares.sum(axis=1) < 1 + 1e-9).all()


def rows(result, scale=1):
    log = result.log
    return list(zip(np.round(log.time / scale, 6).tolist(), log.entity, log.kind, log.index, strict=True))


def check_stepping(seed):
    case, rng = RandomModel(seed), random.Random(seed)
    whole, deadlock = case.run()
    if deadlock:
        return
    sim = sk.Simulation(case.model, seed=seed)
    while not sim.finished:
        if rng.random() < 0.7:
            sim.step()
        else:
            sim.run(until=int(sim.now) + rng.randint(1, 3))
        if rng.random() < 0.2:
            so_far = rows(sim.result())
            assert so_far == rows(whole)[: len(so_far)]
    assert (rows(sim.result()), sim.result().end) == (rows(whole), whole.end)


def check_scaling(seed):
    assert rows(RandomModel(seed, scale=0.1).run()[0], 0.1) == rows(RandomModel(seed).run()[0])


def keep_looking(sim):
    """While the user's code runs, a deadlock is only declared at the end, so the result shows what came of it."""
    while True:
        yield sim.env.timeout(LONG / 3)


def check_deadlock(seed):
    """Says whether the model deadlocks, having checked that against a run long enough for anyone else to finish."""
    features = [("loop",), ("seize", "needs")][seed % 2]
    case = RandomModel(seed, duration=LONG, drain=False, features=features)
    case.model.background(keep_looking)
    result, deadlock = case.run()
    visits = result.visits
    stuck = visits[visits["left"].isna() & visits["component"].isin(case.routes)]
    if deadlock:
        assert set(deadlock.components) <= set(stuck["component"][stuck["entered"] <= deadlock.time])
    elif not (case.closes_for_good or case.waits_to_fill):
        assert stuck.empty, "a deadlock was missed"
    if "on_demand" not in case.features or not deadlock:
        early = RandomModel(seed, duration=40, drain=False, features=features).run()[1]
        if early:
            assert deadlock, f"it is over in the end: {early}"
            assert set(early.components) <= set(stuck["component"][stuck["entered"] <= early.time])
    return bool(deadlock)


def test_capacities_resources_turns_and_work_all_add_up_and_nobody_waits_needlessly():
    holds_for(SEEDS, replayed)


def test_the_models_reach_every_feature():
    models = Counter(name for seed in SEEDS for name in replayed(seed))
    components = ["Queue", "Process", "Bag", "Path", "Assign", "Seize", "Release", "Batch", "Unbatch", "Fork", "Join"]
    wanted = [
        *(kind.name for kind in Kind if kind <= Kind.MEND),
        *components,
        "batch",
        "blocked",
        "changeover",
        "overtime",
        "deadlock",
    ]
    wanted += ["Choice", "Cycle", "By", "RoundRobin", "FirstOpen", "Shortest"]
    wanted += ["lifo", "random", "priority", "in_order", "needs", "resume", "restart", "pause"]
    assert {name: models[name] for name in wanted if models[name] < 5} == {}


def test_the_best_priority_and_the_longest_ready_go_first_and_the_worst_is_displaced():
    seen = Counter()
    holds_for(SEEDS, lambda seed: seen.update(check_precedence(seed)))
    assert min(seen["contest"], seen["DISPLACE"]) > 100


def test_the_tables_account_for_every_entity_and_shares_add_to_at_most_one():
    holds_for(SEEDS[::3], check_tables)


def test_stepping_pausing_and_snapshots_change_nothing():
    holds_for(SEEDS[::3], check_stepping)


def test_times_a_tenth_as_long_give_the_same_moves():
    holds_for(SEEDS[::3], check_scaling)


def test_a_deadlock_is_neither_raised_falsely_nor_missed():
    found = []
    holds_for(SEEDS[::3], lambda seed: found.append(check_deadlock(seed)))
    assert np.mean(found) == pytest.approx(0.5, abs=0.4)


def test_without_ties_a_seed_gives_the_run_that_it_gave_in_the_last_release():
    digests = json.loads(earlier_runs.DIGESTS.read_text())
    assert [seed for seed, digest in enumerate(digests) if earlier_runs.digest(seed) != digest] == []
