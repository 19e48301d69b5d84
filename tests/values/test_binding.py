import datetime as dt
import hashlib
import math
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import simkit as sk
from simkit.values import Streams


def take(draw, n, entity=None):
    return [draw(entity) for _ in range(n)]


def test_a_stream_is_fixed_by_a_hash_of_its_names():
    words = np.frombuffer(hashlib.shake_128(b"1,2,5:Booth,4:time").digest(32), "<u8")
    seed = Streams(1, 2).generator("Booth", "time").bit_generator.seed_seq
    assert seed.generate_state(4, np.uint64).tolist() == words.tolist()


def test_streams_are_independent():
    keys = [(1, 0, "a", "b"), (1, 0, "ab"), (1, 0, "a,1:b"), (0, 1, "a", "b"), (1, 1, "a", "b"), (1, 0, "b", "a")]
    generators = [Streams(*key[:2]).generator(*key[2:]) for key in keys]
    draws = [each.random(10_000) for each in generators + generators[0].spawn(2)]
    assert np.abs(np.corrcoef(draws) - np.eye(8)).max() < 0.04


def test_a_stream_goes_on_and_is_made_only_when_drawn_from():
    streams = Streams(1)
    assert streams.generator("a").random() != streams.generator("a").random()
    streams.blocks(lambda generator, size: pytest.fail("drawn too soon"), ("b",))


@pytest.mark.parametrize("seed", [-1, 1.5, None])
def test_bad_seed(seed):
    with pytest.raises(sk.ModelError, match="whole number"):
        Streams(seed)


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("time", 2, 2.0),
        ("time", "90s", 1.5),
        ("time", dt.timedelta(hours=1), 60.0),
        ("time", np.float64(2), 2.0),
        ("patience", None, None),
        ("number", -math.inf, -math.inf),
        ("number", np.int64(-2), -2),
        ("number", np.True_, 1),
        ("count", 3.0, 3),
        ("any", "90s", "90s"),
        ("any", np.str_("a"), "a"),
    ],
)
def test_each_route_gives_the_same_plain_value(bound, entity, kind, given, expected):
    for value in (given, lambda e, sim: given, sk.Attribute("x"), sk.Cycle([given]), sk.Schedule({0: given})):
        drawn = bound(value, kind)(entity(x=given))
        assert (drawn, type(drawn)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("kind", "bad"),
    [
        *(("time", bad) for bad in (-1, -0.5, math.nan, math.inf, "soon", None, True)),
        ("number", math.nan),
        ("count", 1.5),
    ],
)
def test_a_bad_draw_names_everything(bound, entity, sim, kind, bad):
    sim.now = 150.0
    seventh = entity(x=bad)
    for value in (lambda e, sim: bad, sk.Attribute("x")):
        with pytest.raises(sk.RunError) as caught:
            bound(value, kind)(seventh)
        for part in ("Booth", "(time)", "entity 7", "time 150 min (08:30)", repr(bad)):
            assert part in str(caught.value)
    with pytest.raises(sk.ModelError, match="Booth"):
        bound(bad, kind)


def test_an_exception_in_a_function_is_the_cause(bound, entity):
    with pytest.raises(sk.RunError, match="ZeroDivisionError") as caught:
        bound(lambda e, sim: 1 / 0)(entity())
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_function_must_not_return_a_distribution(bound):
    with pytest.raises(sk.RunError, match=r"sim\.rng"):
        bound(lambda e, sim: sk.Uniform(1, 2), "any")(None)


@pytest.mark.parametrize("value", [sk.Normal(mean=0, sd=1, low=-9), stats.norm(), sk.Empirical([1, -1])])
def test_negative_draws_stop_the_run(bound, value):
    with pytest.raises(sk.RunError, match="0 or more"):
        take(bound(value), 100)


def test_scipy_draws_from_our_stream(bound):
    value = stats.gamma(2)
    assert take(bound(value), 50) == take(bound(value), 50) != take(bound(value, seed=2), 50)
    assert np.mean(take(bound(stats.poisson(3), "count"), 5000)) == pytest.approx(3, abs=0.1)


def test_choice_keeps_its_shares(bound):
    counts = Counter(take(bound(sk.Choice({("a", 1): 3, "never": 0, sk.Cycle(["b", "c"]): 1}), "any"), 20_000))
    assert counts == pytest.approx({("a", 1): 15_000, "b": 2500, "c": 2500}, rel=0.05)


def test_each_run_starts_its_cycle_afresh(bound):
    value = sk.Cycle([1, "2min", sk.Cycle([3, 4])])
    assert take(bound(value), 7) == take(bound(value), 7) == [1, 2, 3, 1, 2, 4, 1]


def test_by(bound, entity):
    draw = bound(sk.By(("a", "b"), {("x", 1): 5, ("x", 2): sk.Attribute("b")}, default="30s"))
    assert [draw(entity(a="x", b=b)) for b in (1, 2, 3)] == [5, 2, 0.5]
    with pytest.raises(sk.RunError, match="no attribute 'b'"):
        draw(entity(a="x"))
    with pytest.raises(sk.RunError, match="no entity"):
        draw(None)
    with pytest.raises(sk.RunError, match="no case for a 'y'"):
        bound(sk.By("a", {"x": 1}))(entity(a="y"))


def test_a_branch_keeps_its_draws_when_others_change(bound, entity):
    times = sk.Exponential(mean=1)
    alone = bound(sk.By("a", {"x": times}))
    shared = bound(sk.By("a", {"new": times, "x": times}))
    others = take(shared, 50, entity(a="new"))
    assert take(shared, 50, entity(a="x")) == take(alone, 50, entity(a="x")) != others


def test_a_schedule_follows_the_time(bound, sim):
    draw, drawn = bound(sk.Schedule({"06:00": 1, "07:00": sk.Cycle([2, 3])})), []
    for sim.now in (0.0, 59.9, 60.0, 1439.0, 1440.0, 1500.0):
        drawn.append(draw(None))
    assert drawn == [1, 1, 2, 3, 1, 2]
