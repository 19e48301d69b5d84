"""The kernel makes the moves that a literal reading of the rules makes."""

from tests.properties.comparing import assert_same, numbered, outcome, rows_of, stock_of, trips_of
from tests.properties.factories import Factory, features_of
from tests.properties.reference.world import World
from tests.properties.seeds import SEEDS, holds_for

UNMENDED = {"preempt", "wrap_up", "crews", "teams", "initial"}
HORIZON = 150
"""A drain is followed no further than this."""


def check_against_reference(case):
    result, error = outcome(case.model, HORIZON)
    world = World(case.model).run(HORIZON)
    before = min(HORIZON, world.in_doubt_from, result.log.end if error else HORIZON)
    rows = rows_of(result, before)
    assert_same(numbered(rows), numbered(world.rows), before)
    assert_same(stock_of(result), world.stock, before)
    assert_same(trips_of(result), world.trips, before)
    if world.is_over:
        assert result.log.end == world.now
    return rows


def test_the_kernel_and_the_reference_write_the_same_log():
    holds_for(
        SEEDS, lambda seed: check_against_reference(Factory(seed, drain=False, features=features_of(seed) - UNMENDED))
    )
