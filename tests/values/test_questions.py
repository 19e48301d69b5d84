import pytest
from scipy import stats

import simkit as sk
from simkit.clock import Clock
from simkit.values import is_constant, is_continuous, leaves, mean_of, outcomes, problems, walk


def work(entity, sim):
    yield


@pytest.mark.parametrize(
    ("value", "kind", "text"),
    [
        (-1, "time", "0 or more"),
        (sk.By("a", {"x": sk.Cycle([1, "soon"])}), "time", "'soon'"),
        ([1, 2], "any", "sk.Cycle"),
        ({"a": 1}, "any", "sk.Choice"),
        (lambda: 1, "time", "two arguments"),
        (work, "time", "work="),
        (sk.Exponential, "time", "needs its arguments"),
        (stats.expon, "time", "its parameters"),
        (stats.expon(), "count", "fractions"),
        (sk.Uniform(1, 3), "count", "fractions"),
        (sk.Uniform(-1, 3), "time", "negative"),
        (sk.Uniform(2, "90s"), "time", "low <= high"),
        (sk.Schedule({5: 1}), "time", "time 0"),
        ("high", "number", "sk.By"),
    ],
)
def test_problems(value, kind, text):
    (problem,) = problems(value, Clock(), kind)
    assert text in problem


def test_every_problem_is_listed_and_none_invented():
    assert len(problems(sk.Cycle([-1, None, 3, -1]), Clock(), "time")) == 2
    fine = sk.Cycle([None, "2h", stats.expon(), sk.Attribute("x"), lambda entity, sim, extra=1: 1])
    assert problems(fine, Clock(), "patience") == []


def test_what_a_value_holds():
    inner = sk.Choice({"a": 1, "never": 0})
    value = sk.By("x", {1: inner}, default="b")
    assert list(walk(value)) == [value, inner, "a", "never", "b"]
    assert leaves(value) == ["a", "never", "b"]
    assert outcomes(value) == {"a", "b"}
    assert outcomes(sk.Cycle(["a", sk.Attribute("x")])) is None
    assert outcomes(sk.Schedule.blocks([1, 2], every=5)) == {0, 1, 2}
    assert outcomes(sk.Schedule.blocks([1, 2], every=5, repeat=True)) == {1, 2}


def test_kinds_of_leaf():
    assert is_continuous(sk.Cycle([sk.Uniform(1, 2), stats.expon()]))
    assert not any(map(is_continuous, [1, sk.Empirical([1.5]), stats.poisson(1), sk.Gamma(mean=1, sd=0), work]))
    assert [is_constant(each) for each in (None, object(), work, stats.expon())] == [True, True, False, False]
    means = [mean_of(each, Clock()) for each in ("90s", 2, sk.Uniform(1, 2), stats.expon(scale=4), "a", stats.cauchy())]
    assert means == [1.5, 2, 1.5, 4, None, None]
