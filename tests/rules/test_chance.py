"""Random streams, and values that make no sense."""

import math
import random

import numpy as np
import pytest
from scipy import stats

import simkit as sk
from tests.rules.cases import LINE, OUT, WORK, arrive, exits, model_of, run_line, visits

ABOUT_ONE = sk.Exponential(mean=1)


def shop(*before, booths=1, time=ABOUT_ONE):
    source = sk.Arrivals("In", rate=0.8, attributes={"size": sk.Uniform(0, 1)})
    return model_of([source, *before, LINE, sk.Process("Desk", time=time, capacity=booths), OUT], drain=True)


def times_in(result, name):
    return np.subtract(visits(result, name, "ready"), visits(result, name))


def test_a_seed_and_a_replication_repeat_a_run_and_either_changes_it():
    model = shop()
    first = sk.run(model, seed=1, replication=2).visits
    assert not first.equals(sk.run(model, seed=2, replication=2).visits)
    assert not first.equals(sk.run(model, seed=1, replication=3).visits)
    assert not first.equals(sk.run(model, seed=2, replication=1).visits)
    assert first.equals(sk.run(model, seed=1, replication=2).visits)


@pytest.mark.parametrize("changed", [shop(booths=3), shop(sk.Path("Lane", time=ABOUT_ONE, capacity=9))])
def test_adding_a_booth_or_a_component_changes_no_other_stream(changed):
    before, after = sk.run(shop()), sk.run(changed)
    assert before.entities[["created", "size"]].equals(after.entities[["created", "size"]])
    assert times_in(after, "Desk") == pytest.approx(times_in(before, "Desk"))


def test_one_distribution_in_several_places_gives_independent_draws():
    source = sk.Arrivals("In", gap=ABOUT_ONE, attributes={"x": ABOUT_ONE, "y": ABOUT_ONE})
    result = run_line(source, sk.Path("A", time=ABOUT_ONE), duration=1000, drain=True)
    table = result.entities
    draws = [np.diff(table["created"], prepend=0), table["x"], table["y"], times_in(result, "A")]
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 4 / len(table) ** 0.5


@pytest.mark.parametrize("time", [ABOUT_ONE, stats.expon()])
def test_no_global_generator_is_read_or_seeded(time):
    def after_seeding(seed):
        random.seed(seed)
        np.random.seed(seed)
        table = sk.run(shop(time=time)).visits
        assert (random.random(), np.random.random()) == (
            random.Random(seed).random(),
            np.random.RandomState(seed).rand(),
        )
        return table

    assert after_seeding(1).equals(after_seeding(2))


def test_patience_is_drawn_even_for_one_who_does_not_wait():
    line = sk.Queue("Line", patience=sk.Cycle([1, 50, 1]), renege_to=sk.Exit("Gave up"))
    assert exits(run_line(arrive(0, 1, 2), line, sk.Process("Desk", time=10))) == ["Out", "Out", "Gave up"]


def test_each_value_is_drawn_once_as_the_entity_enters():
    drawn = []

    def noting(name, value):
        return lambda entity, sim: drawn.append((name, entity.id, sim.now)) or value(entity)

    rank, patience = noting("priority", lambda entity: -entity.id), noting("patience", lambda entity: 50)
    line = sk.Queue("Line", priority=rank, patience=patience, renege_to=sk.Exit("Gave up"))
    run_line(arrive(0, 1), line, sk.Process("Desk", time=noting("time", lambda entity: 5), preempt="restart"))
    assert sorted(drawn) == [(name, n, n) for name in ("patience", "priority", "time") for n in (0, 1)]


STEPS = {
    "process": lambda time: sk.Process("Faulty", time=time),
    "interruptible": lambda time: sk.Process("Faulty", time=time, preempt="resume"),
    "bag": lambda time: sk.Bag("Faulty", time=time, capacity=1),
    "path": lambda time: sk.Path("Faulty", time=time),
    "lane": lambda time: sk.Path("Faulty", time=time, capacity=1),
}


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("value", [-2.5, math.nan, math.inf, "soon", None])
def test_a_bad_time_names_the_component_the_entity_the_time_and_the_value(step, value):
    with pytest.raises(sk.RunError) as caught:
        run_line(arrive(0, 5, 10, 17), STEPS[step](lambda entity, sim: value if entity.id == 3 else 1))
    assert all(word in str(caught.value).lower() for word in ("faulty", "entity 3", "17", str(value).lower()))


@pytest.mark.parametrize("value", [-2.5, math.nan, math.inf])
def test_a_bad_time_in_a_table_is_an_error(value):
    with pytest.raises((sk.RunError, sk.ModelError), match="Desk"):
        run_line(arrive(0, 5, work=[1, value]), sk.Process("Desk", time=WORK))


def test_a_distribution_that_goes_negative_is_an_error():
    with pytest.raises((sk.RunError, sk.ModelError), match="Desk"):
        sk.run(shop(time=stats.norm(1, 1)))


@pytest.mark.parametrize(
    "build",
    [
        lambda bad: [sk.Arrivals("Faulty", gap=bad)],
        lambda bad: [sk.Arrivals("Faulty", gap=1, at_once=bad)],
        lambda bad: [arrive(0), sk.Queue("Faulty", patience=bad, renege_to=sk.Exit("Gave up"))],
        lambda bad: [arrive(0), sk.Path("Faulty", length=1, speed=bad)],
        lambda bad: [arrive(0), sk.Batch("Faulty", size=2, max_wait=bad)],
        lambda bad: [arrive(0), sk.Process("Faulty", time=5, failures=sk.Failures(after=bad, repair=1))],
        lambda bad: [arrive(0), sk.Process("Faulty", time=5, failures=sk.Failures(after=1, repair=bad))],
        lambda bad: [arrive(0, 0, x=[1, 2]), sk.Process("Faulty", time=5, changeover=sk.Changeover("x", time=bad))],
    ],
)
@pytest.mark.parametrize("value", [-1, math.nan])
def test_every_other_length_of_time_or_count_is_checked_too(build, value):
    with pytest.raises(sk.RunError, match="Faulty"):
        run_line(*build(lambda entity, sim: value))


@pytest.mark.parametrize("value", [math.nan, "high"])
def test_a_priority_must_be_a_number(value):
    with pytest.raises(sk.RunError, match="Faulty"):
        run_line(arrive(0), sk.Queue("Faulty", priority=lambda entity, sim: value))


@pytest.mark.parametrize(
    "step",
    [
        sk.Process("Faulty", time=lambda entity, sim: 1 / 0),
        sk.Assign("Faulty", attributes={"x": lambda entity, sim: 1 / 0}),
        sk.Queue("Faulty", priority=lambda entity, sim: 1 / 0),
    ],
)
def test_an_exception_in_a_function_is_the_cause_of_the_error(step):
    with pytest.raises(sk.RunError, match="Faulty") as caught:
        run_line(arrive(17), step)
    assert "17" in str(caught.value)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
