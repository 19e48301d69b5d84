"""A deadlock is neither raised falsely nor missed. The reference, which never looks for one, shows what came of it."""

import simkit as sk
from simkit.log import Kind
from tests.properties.comparing import outcome
from tests.properties.factories import Factory, features_of
from tests.properties.reference.ways import gates, is_there
from tests.properties.reference.world import World
from tests.properties.seeds import SEEDS, holds_for

LONG = 240
KNOTTY = [{"loop"}, {"seize", "needs"}, {"crews", "failures", "seize"}, {"parts", "loop"}, {"transport", "loop"}]


def knotty(seed):
    return features_of(seed) | KNOTTY[seed // 5 % len(KNOTTY)]


def is_starved(world):
    """Whether anybody waits for parts, stock or room for it, which need be nobody's doing."""
    demands = [each for request in world.requests() for gate in gates(request.way) for each in gate.demands]
    stores = [supply.room for supply in world.supplies.values() if hasattr(supply, "room")]
    stores += [world.parts[each].places for each in world.network.consumed]
    return any((each.supply.runs_out or each.supply in stores) and not is_there([each]) for each in demands)


def check_deadlock(case):
    """Says whether the model deadlocks."""
    short = None if case.drain else outcome(case.model)[1]
    case.model.duration = case.model.duration if case.drain else LONG
    world = World(case.model).run(LONG)
    is_still = all(row[0] < LONG / 2 for row in world.rows if row[1] >= 0 or row[2] is Kind.TAKE)
    if world.in_doubt_from < LONG:
        return False
    error = outcome(case.model, None if is_still or world.is_over else LONG)[1]
    last_row = {row[1:2] + row[4:5]: row[0] for row in world.rows if row[2] is Kind.ENTER}
    for each in (short, error):
        for part in [part for part in world.parts.values() if part.name in getattr(each, "components", ())]:
            is_stopped = any(machine.stop or machine.wrap_up for machine in getattr(part, "machines", ()))
            assert is_stopped or any(last_row[entity.ids[0]] <= each.time for entity in part.inside), each
    assert not (case.drain and error and world.is_over), error
    if is_still and not (world.is_empty() or is_starved(world) or case.closes_for_good or case.waits_to_fill):
        assert isinstance(error, sk.DeadlockError), "a deadlock was missed"
    return isinstance(error, sk.DeadlockError)


def test_a_deadlock_is_neither_raised_falsely_nor_missed():
    found = holds_for(SEEDS[::3], lambda seed: check_deadlock(Factory(seed, features=knotty(seed))))
    assert 10 < sum(found) < len(found) - 10
