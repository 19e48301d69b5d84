"""No entity, unit, amount of stock or share of time is made or lost unaccounted."""

import math
from collections import Counter, defaultdict

import numpy as np
import pytest

import simkit as sk
from simkit.log import Kind, StockEvent
from tests.properties.comparing import HORIZON, outcome, stock_of
from tests.properties.factories import Factory
from tests.properties.reference.world import World
from tests.properties.seeds import SEEDS, holds_for

SHARES = ["utilization", "blocked", "reserved", "down", "maintenance", "no_staff"]


def check_units(case):
    """A unit is taken only while one is free, and is given back by whoever took it, by the end of a drain."""
    result, error = outcome(case.model, HORIZON)
    log, in_use, held = result.log, Counter(), Counter()
    for row in np.flatnonzero(np.isin(log.kind, [Kind.TAKE, Kind.GIVE])):
        resource, change = log.index[row], 1 if log.kind[row] == Kind.TAKE else -1
        in_use[resource] += change
        held[log.entity[row], resource] += change
        totals = [
            each.actual for each in log.capacities if each.is_resource and each.index == resource and each.row <= row
        ]
        assert change < 0 or in_use[resource] <= totals[-1]
        assert held[log.entity[row], resource] >= 0
    assert result.summary(of="resource")["remaining"].tolist() == [
        in_use[n] for n in range(len(in_use.keys() | range(len(result.blueprint.resources))))
    ]
    if case.drain and not error and log.end < HORIZON:
        assert not any(units for (entity, _), units in held.items() if entity >= 0)
    return result


def check_stock(case, result):
    """The level is what came in less what went out, and nothing is delivered that was not ordered."""
    levels, on_order = Counter(), Counter()
    for _, _, name, event, entity, amount, level in stock_of(result):
        if event == StockEvent.ORDER:
            on_order[name] += amount
        else:
            levels[name] += -amount if event == StockEvent.GET else amount
            on_order[name] -= amount * (event == StockEvent.PUT and entity < 0)
        assert level == pytest.approx(levels[name])
        assert 0 <= level <= (case.parts[name].capacity or math.inf)
        assert on_order[name] >= 0
    if levels:
        assert result.summary(of="stock")["remaining"].to_dict() == pytest.approx(dict(levels))


def check_entities(result):
    log, entities = result.log, result.entities
    system = result.summary(of="system").iloc[0]
    originals = np.ones(len(log.time), bool) if log.copy is None else log.copy == 0
    exits = [index for index, part in enumerate(result.blueprint.parts) if part.role == "exit"]
    used = log.entity[(log.kind == Kind.USE) & originals]
    gone = log.entity[(log.kind == Kind.ENTER) & np.isin(log.index, exits)]
    assert len({*used, *gone}) == len(used) + len(gone) == system["left"] == entities["exit"].notna().sum()
    assert system["initial"] + system["entered"] == len(entities) == log.entity.max(initial=-1) + 1
    assert (system["used"], system["finished"]) == (len(used), len(gone) - system["lost"])


def check_nothing_is_lost(case):
    result = check_units(case)
    check_stock(case, result)
    check_entities(result)


def check_tables_add_up(case):
    result, _ = outcome(case.model, 45)
    for of in ("component", "resource", "step", "stock", "system", "group"):
        table = result.intervals(7, of=of)
        assert (table["initial"] + table["entered"] - table["left"]).tolist() == pytest.approx(
            table["remaining"].tolist()
        )
        shares = table.reindex(columns=SHARES).fillna(0).to_numpy(float)
        assert (shares > -1e-9).all()
        assert (shares.sum(axis=1) < 1 + 1e-9).all()
    for of in ("component", "resource"):
        whole, split = result.summary(of=of), result.summary(of=of, by="kind")
        columns = [
            each for each in ("entered", "left", "mean_count", "utilization", "blocked", "no_staff") if each in whole
        ]
        added = split[columns].groupby(level=0, observed=True).sum().reindex(whole.index).fillna(0)
        assert added.to_numpy(float) == pytest.approx(whole[columns].fillna(0).to_numpy(float))


class Stopwatch(World):
    """Adds up what each place of each Process does, by looking at it between events."""

    def __init__(self, model):
        super().__init__(model)
        self.spent = defaultdict(Counter)

    def step(self):
        length = self.next_event().time - self.now
        for process in self.processes:
            for state in states_of(process):
                if process.places.total or state in ("utilization", "setup"):
                    self.spent[process.name][state] += length
        super().step()


def states_of(process):
    machines = process.machines
    jobs = [job for job in [*process.jobs, *(machine.wrap_up for machine in machines)] if job and not job.is_stopped]
    yield from ("utilization" if job.timer.is_running else "no_staff" for job in jobs)
    yield from ("setup" for job in jobs if job.timer.is_running and job.is_changing_over)
    yield from ("maintenance" if each.stop.failures.planned else "down" for each in machines if each.stop)
    busy = [job.entity for job in process.jobs] + [each.finished for each in machines if each.stop or each.wrap_up]
    yield from ("blocked" for entity in process.inside if entity not in busy)


def check_time_by_cause(case):
    result, _ = outcome(case.model)
    world, table = Stopwatch(case.model).run(HORIZON), result.summary()
    for name, part in case.parts.items():
        if isinstance(part, sk.Process) and part.capacity is not None and part in world.parts:
            row = table.loc[name]
            offered = row["capacity"] * result.end + row["overtime"]
            causes = ["utilization", "setup", "no_staff", "blocked"]
            if name not in case.shifts and not row["reserved"]:  # or else a stopped place may count as something else
                causes += ["down", "maintenance"]
            spent = (row.reindex(causes).fillna(0) * offered).to_dict()
            assert spent == pytest.approx({cause: world.spent[name][cause] for cause in causes}, abs=1e-6), name


def test_no_entity_unit_or_amount_of_stock_is_made_or_lost_unaccounted():
    holds_for(SEEDS[::3], lambda seed: check_nothing_is_lost(Factory(seed, chance=True)))


def test_counts_and_shares_add_up_in_each_interval_and_over_classes():
    holds_for(SEEDS[::7], lambda seed: check_tables_add_up(Factory(seed, chance=True)))


def test_the_shares_of_a_process_are_the_time_that_its_places_spent():
    holds_for(SEEDS[1::3], lambda seed: check_time_by_cause(Factory(seed, drain=False)))
