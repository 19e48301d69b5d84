import datetime as dt
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit as sk
from simkit.clock import Clock
from simkit.values import Streams

# A lognormal with mean 2 and sd 2 has sigma^2 = ln 2 and median sqrt 2.
PEERS = [
    (sk.Exponential(mean="90s"), stats.expon(scale=1.5)),
    (sk.Uniform(1, "3min"), stats.uniform(1, 2)),
    (sk.Triangular(1, 2, 5), stats.triang(0.25, 1, 4)),
    (sk.Normal(mean=10, sd=2), stats.truncnorm(-5, math.inf, 10, 2)),
    (sk.Normal(mean=1, sd=2, low=0.5), stats.truncnorm(-0.25, math.inf, 1, 2)),
    (sk.Lognormal(mean=2, sd=2), stats.lognorm(math.sqrt(math.log(2)), scale=math.sqrt(2))),
    (sk.Gamma(mean=6, sd=dt.timedelta(minutes=3)), stats.gamma(4, scale=1.5)),
    (sk.Weibull(shape=1.5, scale="1h"), stats.weibull_min(1.5, scale=60)),
]


@pytest.mark.parametrize(("ours", "peer"), PEERS)
def test_draws_and_mean_agree_with_scipy(bound, ours, peer):
    draw = bound(ours)
    draws = [draw(None) for _ in range(20_000)]
    assert stats.kstest(draws, peer.cdf).pvalue > 0.001
    assert ours.expected(Clock()) == pytest.approx(peer.mean())
    assert {type(each) for each in draws} == {float}


@pytest.mark.parametrize("value", [ours for ours, _ in PEERS] + [sk.Empirical([1, 2, 7])], ids=repr)
def test_draws_do_not_depend_on_block_sizes(value):
    sampler, generator = value.sampler(Clock()), Streams(1).generator("a")
    in_pieces = np.concatenate([sampler(generator, size) for size in (1, 32, 67)])
    assert in_pieces.tolist() == sampler(Streams(1).generator("a"), 100).tolist()


def test_empirical_draws_each_sample_equally(bound):
    draw = bound(sk.Empirical(pd.Series(pd.to_timedelta([30, 60, 60, 120], unit="s"))))
    shares = pd.Series([draw(None) for _ in range(20_000)]).value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({0.5: 0.25, 1: 0.5, 2: 0.25}, abs=0.015)


@pytest.mark.parametrize(
    "value",
    [sk.Uniform(2, 2), sk.Triangular(2, 2, 2), *(each(mean=2, sd=0) for each in (sk.Normal, sk.Gamma, sk.Lognormal))],
)
def test_no_spread_is_the_mean(bound, value):
    assert bound(value)(None) == value.expected(Clock()) == 2


def test_one_value_serves_any_unit(bound):
    value = sk.Exponential(mean="90s")
    assert bound(value, unit="s")(None) == pytest.approx(60 * bound(value, unit="min")(None))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sk.Exponential(5)", r"mean=\.\.\."),
        ("sk.Exponential(rate=5)", r"mean=\.\.\."),
        ("sk.Exponential(mean=0)", "above 0"),
        ("sk.Exponential(mean='soon')", "finite number"),
        ("sk.Gamma(mean=1, sd=math.nan)", "sd has nan"),
        ("sk.Lognormal(mean=1, sd=-1)", "sd 0 or more"),
        ("sk.Uniform('2h', '1h')", "low <= high"),
        ("sk.Triangular(1, 5, 3)", "low <= mode <= high"),
        ("sk.Normal(mean=2, sd=1)", "by 2.8%"),
        ("sk.Normal(mean=2, sd=1, low=20)", "smaller low"),
        ("sk.Weibull(shape='2h', scale=1)", "shape has"),
        ("sk.Empirical([])", "one or more"),
        ("sk.Empirical([1, math.nan])", "sample 1 has nan"),
        ("sk.Choice({'a': 0.5, 'b': 0.3})", "add up to 0.8"),
        ("sk.Choice({'a': -1, 'b': 2})", "share of 'a'"),
        ("sk.Choice({'a': 0})", "every share is 0"),
        ("sk.Choice(['a', 'b'])", "not a dict"),
        ("sk.Cycle('abc')", "not a list"),
        ("sk.Cycle({1, 2})", "not a list"),
        ("sk.By(('a', 'b'), {'x': 1})", "one value for each"),
        ("sk.Attribute(3)", "not a name"),
    ],
)
def test_bad_arguments(code, message):
    with pytest.raises(sk.ModelError, match=message):
        eval(code)


@pytest.mark.parametrize(
    "code",
    [
        "sk.Exponential(mean='90s')",
        "sk.Normal(mean=1, sd=1, low=0)",
        "sk.Empirical([1, 2.5])",
        "sk.Choice({sk.Uniform(1, 2): 3, 'a': 1})",
        "sk.By(('a', 'b'), {(1, 2): sk.Cycle([1, sk.Attribute('x')])}, default=None)",
        "sk.Schedule({0: 2, '12:00': 4}, repeat=False)",
        "sk.Schedule.blocks([2, 0], every=30, start='06:00', repeat=True)",
        "sk.Schedule.periods(['08:00'], ['12:00'], [3])",
        "sk.Schedule.periods([0, 5], None, [3, 1])",
    ],
)
def test_values_print_as_code_pickle_and_cannot_change(code):
    value = eval(code)
    assert repr(value) == code
    assert {pickle.loads(pickle.dumps(value))} == {value} != {sk.Exponential(mean=1)}
    with pytest.raises(AttributeError):
        value.mean = 3


@pytest.mark.parametrize("given", [(3, 1), (75, 25), (0.75, 0.25), (74.25, 24.75), (0.7575, 0.2525)])
def test_shares_are_normalised(given):
    assert sk.Choice(pd.Series(given, index=["a", "b"])).shares == pytest.approx({"a": 0.75, "b": 0.25})
