import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import simkit as sk
from simkit.clock import Clock

FAMILIES = [
    sk.Exponential(mean=4),
    sk.Uniform(2, 9),
    sk.Triangular(1, 3, 10),
    sk.Normal(mean=10, sd=2),
    sk.Normal(mean=3, sd=2, low=0),
    sk.Lognormal(mean=5, sd=3),
    sk.Gamma(mean=6, sd=3),
    sk.Weibull(shape=1.8, scale=7),
]


def draws(value, size=5000):
    return value.sampler(Clock())(np.random.default_rng(1), size)


@pytest.mark.parametrize("decimals", [12, 1])
@pytest.mark.parametrize("value", FAMILIES, ids=repr)
def test_each_family_is_recovered_from_its_own_draws(value, decimals):
    fit = sk.fit(draws(value).round(decimals))
    assert type(fit.best) is type(value)
    assert fit.best.numbers(Clock()) == pytest.approx(value.numbers(Clock()), rel=0.06)
    assert fit.table.index[0] == type(value).__name__
    assert eval(str(fit).splitlines()[2]) == fit.best


@pytest.mark.filterwarnings("ignore:.*No built-in")
def test_about_one_true_sample_in_twenty_fails_the_test():
    generator, failures = np.random.default_rng(1), 0
    for value in FAMILIES[:4] + FAMILIES[5:]:
        for _ in range(15):
            failures += not sk.fit(value.sampler(Clock())(generator, 40)).table.loc[type(value).__name__, "fits"]
    assert 2 <= failures <= 10  # of 105, which a test at 5% gives 95 times in 100


def test_zeros_from_rounding_leave_the_family_alone():
    sample = draws(sk.Exponential(mean=5)).round()
    assert (sample == 0).mean() > 0.08
    best = sk.fit(sample).best
    assert type(best) is sk.Exponential
    assert best.mean == pytest.approx(5, rel=0.05)


def test_true_zeros_get_their_own_share():
    (zero, share), (rest, _) = sk.fit([0] * 1250 + draws(sk.Lognormal(mean=5, sd=3)).tolist()).best.shares.items()
    assert (zero, share, type(rest)) == (0, 0.2, sk.Lognormal)


@pytest.mark.parametrize(
    ("sample", "why"),
    [
        (np.append(draws(sk.Normal(mean=5, sd=1), 200), draws(sk.Normal(mean=20, sd=1), 200)), "No built-in"),
        (np.append(draws(sk.Exponential(mean=1), 990), np.arange(10) + 25), "No built-in"),
        ([2.5, 3, 4], "Fewer than 10"),
        ([0] * 20, "different values"),
        ([0, 1, 2] * 20, "different values"),
    ],
)
def test_the_fallback_is_the_sample_and_says_so(sample, why):
    with pytest.warns(UserWarning, match=why):
        fit = sk.fit(sample)
    assert fit.best == sk.Empirical(sample)
    assert "Empirical" in str(fit)
    assert "Empirical" in fit.plot(Figure().subplots()).get_title("left")


def test_lengths_give_a_value_for_any_unit(write):
    seconds = draws(sk.Gamma(mean=60, sd=30), 500).round()
    stopwatch = write("who,took\n" + "".join(f"A,0:{s // 60:02.0f}:{s % 60:02.0f}\n" for s in seconds))
    for fit in (sk.fit(pd.to_timedelta(seconds, unit="s")), sk.fit(seconds, unit="s"), sk.fit(stopwatch)):
        assert fit.best.expected(Clock("min")) == pytest.approx(seconds.mean() / 60, rel=0.01)


def test_rows_of_no_use_are_named(write):
    with pytest.raises(sk.InputError, match=r"row 4,.*row 5.*skip_rows=\[4, 5\]"):
        sk.fit([1, 2, 3, None, "slow", np.inf, 4, 5, 6])
    with pytest.raises(sk.InputError, match=r"The sample, row 1,.*is negative"):
        sk.fit([1, -2, 3])
    with pytest.raises(sk.InputError, match="row 3, column 'took'"):
        sk.fit(write("n,took\n1,5\n2,slow\n3,4\n"), "took")
    with pytest.raises(sk.InputError, match=r"row 8.*total"):
        sk.fit(write("took\n1\n2\n3\n4\n5\n6\n21\n"))
    with pytest.raises(sk.InputError, match="no rows"):
        sk.fit([])


def test_the_plot_puts_bars_and_curves_on_one_scale():
    ax = sk.fit(draws(sk.Uniform(2, 9))).plot(Figure().subplots())
    heights = [bar.get_height() for bar in ax.patches]
    assert sum(heights) == pytest.approx(1)
    assert ax.lines[0].get_label() == "Uniform (best)"
    assert ax.lines[0].get_ydata().max() == pytest.approx(np.median(heights), rel=0.05)


def stays(fit):
    return sorted(Clock("min").length(each) for each in fit.best.samples)


@pytest.mark.filterwarnings("ignore:.*Fewer than")
@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("in,out\n2024-03-04 23:50,2024-03-05 00:20\n2024-03-05 08:00,2024-03-05 09:30\n", "in", "out"),
        ("In;Out\n14/03/2024 23:50;15/03/2024 00:20\n15/03/2024 08:00;15/03/2024 09:30\n", "in", "out"),
        ("in,out\n23:50,00:20\n8:00 am,9:30 am\n", "in", "out"),
        ("date,in,out\n2024-03-04,23:50,00:20\n2024-03-05,08:00,09:30\n", "in", "out"),
        ("a,b,c,d\n2024-03-04,23:50,2024-03-05,00:20\n2024-03-05,08:00,2024-03-05,09:30\n", ["a", "b"], ["c", "d"]),
        ("in,out\n2024-03-31T01:45+01:00,2024-03-31T03:15+02:00\n2024-04-01T08:00Z,2024-04-01T09:30Z\n", "in", "out"),
        ("in (h),out (h)\n30,30.5\n31,32.5\n", "in (h)", "out (h)"),
    ],
)
def test_stays_of_30_and_90_minutes_between_two_columns(write, text, start, end):
    assert stays(sk.fit(write(text), start=start, end=end)) == [30, 90]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("in,out\n10:05,10:02\n", "row 2, column 'out'.*before its start"),
        ("in,out\n2024-03-05 23:50,2024-03-05 00:20\n", "before its start"),
        ("in,out\n2024-03-05 08:00,09:00\n", "same form"),
        ("in,out\n08:00,\n", "No row has both"),
        ("in,out\n08:00,09:00\n08:00,soon\n08:30,09:00\n", "row 3.*not a time"),
        ("day in,in,day out,out\n2024-03-04,08:00,2024-03-06,09:00\n2024-03-05,08:00,2024-03-07,09:00\n", "start="),
    ],
)
def test_stays_in_doubt_are_refused(write, text, message):
    with pytest.raises(sk.InputError, match=message):
        sk.fit(write(text), start="in", end="out")


@pytest.mark.filterwarnings("ignore:.*Fewer than")
def test_a_fit_for_each_kind_suits_a_replay_of_the_same_log(write):
    log = write("Type,In,Out\nA,08:00,08:10\nB,08:00,08:30\nA,09:00,09:10\nA,10:00,\n")
    fits = sk.fit(log, start="in", end="out", by="type")
    assert {kind: stays(each) for kind, each in fits.items()} == {"A": [10, 10], "B": [30]}
    assert fits.mix == sk.Choice({"A": 3, "B": 1})
    assert "1 was empty" in fits["A"].note and "empty" not in fits["B"].note
    model = sk.Model("Ward", duration="1d")
    ward = sk.Process("Ward", time=fits.best, capacity=None)
    model.connect(sk.Arrivals("In", times=sk.read_arrivals(log, "in")), ward, sk.Exit("Out"))
    assert sk.run(model).entities["time"].tolist() == [10, 30, 10, 10]


def test_kinds_that_are_numbers_are_not_taken_for_the_sample():
    means = {1: 5, 2: 50}
    log = pd.concat(
        pd.DataFrame({"Level": kind, "took": draws(sk.Exponential(mean=n), 900)}) for kind, n in means.items()
    )
    best = sk.fit(log, by="level").best
    assert best.attributes == ("Level",)
    assert {kind: each.expected(Clock()) for kind, each in best.cases.items()} == pytest.approx(means, rel=0.1)


@pytest.mark.parametrize(("kind", "message"), [("hip", "typed in another way"), ("", "empty")])
def test_a_kind_that_is_missing_or_typed_in_two_ways_is_refused(write, kind, message):
    with pytest.raises(sk.InputError, match=f"row 3, column 'type'.*{message}"):
        sk.fit(write(f"type,stay\nHip,1\n{kind},2\n"), by="type")
