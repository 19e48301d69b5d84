"""The five forms of Arrivals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit as sk
from tests.rules.cases import LINE, OUT, WORK, arrive, exited, model_of, run_line


def created(duration=100, start=None, **arguments):
    return run_line(sk.Arrivals("In", **arguments), duration=duration, start=start).entities["created"].to_numpy()


def test_the_first_arrival_comes_after_one_gap():
    assert created(gap=sk.Cycle([10, 30])).tolist() == [10, 40, 50, 80, 90]


def test_a_rate_gives_exponential_gaps():
    times = created(rate=120, per="1h", duration=2000)
    assert len(times) == pytest.approx(4000, abs=4 * 4000**0.5)
    assert stats.kstest(np.diff(times), stats.expon(scale=0.5).cdf).pvalue > 1e-3


def test_a_rate_schedule_skips_no_peak_and_nobody_arrives_at_rate_zero():
    rates = sk.Schedule({0: 0.001, 50: 8, 51: 0}, repeat=100)
    times = created(rate=rates, per=1, duration=100 * 1000)
    in_peak = times[times % 100 >= 50]
    assert (in_peak % 100 < 51).all()
    assert len(times) - len(in_peak) == pytest.approx(50, abs=4 * 50**0.5)
    counts = np.bincount((in_peak // 100).astype(int), minlength=1000)
    assert counts.mean() == pytest.approx(8, abs=4 * (8 / 1000) ** 0.5)
    assert counts.var() == pytest.approx(8, abs=4 * ((8 + 2 * 8**2) / 1000) ** 0.5)
    assert stats.kstest(in_peak % 1, "uniform").pvalue > 1e-3


def test_even_counts_divide_their_block():
    assert created(counts=sk.Schedule.blocks([2, 0, 3], every=30), spread="even").tolist() == [10, 20, 67.5, 75, 82.5]


def test_random_counts_are_exact_in_each_block_and_uniform_within_it():
    times = created(counts=sk.Schedule.blocks([200, 0, 300], every=10, repeat=True), duration=60)
    assert np.bincount((times // 10).astype(int)).tolist() == [200, 0, 300] * 2
    assert stats.kstest(times % 10 / 10, "uniform").pvalue > 1e-3


def test_times_are_sorted_and_may_be_clock_times():
    assert created(times=["08:30", "08:05", "09:00"], start="08:00").tolist() == [5, 30, 60]


def test_the_columns_of_a_table_stay_with_their_rows():
    table = pd.DataFrame({"time": [5, 1, 5], "work": [3, 2, 1], "name": ["b", "a", "c"]})
    result = run_line(sk.Arrivals("In", times=table), LINE, sk.Process("Desk", time=WORK))
    assert result.entities["name"].tolist() == ["a", "b", "c"]
    assert exited(result) == [3, 8, 9]


def test_on_demand_makes_an_entity_whenever_there_is_room():
    steps = sk.Queue("Buffer", capacity=1), sk.Process("Desk", time=4)
    assert run_line(sk.Arrivals("In", on_demand=True), *steps, duration=10).entities["created"].tolist() == [0, 0, 4, 8]


def test_on_demand_waits_for_a_resource():
    steps = sk.Seize("Take", resource=sk.Resource("Cards", capacity=2)), LINE, sk.Process("Desk", time=4)
    assert run_line(sk.Arrivals("In", on_demand=True), *steps, duration=10).entities["created"].tolist() == [0, 0, 4, 8]


def test_several_come_at_once():
    assert created(gap=30, at_once=sk.Cycle([2, 0, 3])).tolist() == [30, 30, 90, 90, 90]


def test_those_who_come_at_once_have_attributes_of_their_own():
    source = sk.Arrivals("In", times=[1], at_once=3, attributes={"seat": sk.Cycle([1, 2, 3])})
    assert run_line(source).entities["seat"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "form",
    [
        {"gap": 1},
        {"gap": 1, "at_once": 2},
        {"rate": 5},
        {"times": range(9)},
        {"counts": sk.Schedule.blocks([2, 9], every=10)},
        {"on_demand": True},
    ],
)
def test_a_limit_counts_entities(form):
    assert len(created(limit=3, **form)) == 3


def test_an_attribute_may_depend_on_an_earlier_one():
    attributes = {"size": sk.Cycle(["s", "l"]), "work": sk.By("size", {"s": 1, "l": 5})}
    assert exited(run_line(sk.Arrivals("In", times=[0, 10], attributes=attributes), sk.Path("P", time=WORK))) == [1, 15]


def test_each_run_has_its_own_copy_of_a_list_in_the_table():
    stops = sk.Process("Desk", time=lambda entity, sim: entity["stops"].pop())
    model = model_of([arrive(0, stops=[[1, 2, 3]]), stops, OUT])
    assert [exited(sk.run(model)) for _ in range(3)] == [[3]] * 3


def test_a_gap_that_follows_a_schedule_never_steps_over_a_peak():
    slow, quick = sk.Exponential(mean=240), sk.Exponential(mean=1)
    source = sk.Arrivals("In", gap=sk.Schedule({"00:00": slow, "08:00": quick, "10:00": slow}))
    days, expected = 100, 120 + 22 * 60 / 240
    count = len(run_line(source, duration=f"{days}d").entities)
    assert count / days == pytest.approx(expected, abs=4 * (expected / days) ** 0.5)


def test_a_constant_gap_that_follows_a_schedule_is_left_as_drawn():
    assert exited(run_line(sk.Arrivals("In", gap=sk.Schedule({0: 8, 10: 1})), duration=18)) == [8, 16, 17]


def test_those_who_come_at_once_each_have_their_own_copy_of_a_list():
    pair = sk.Arrivals("In", times=pd.DataFrame({"time": [0], "todo": [[1, 2, 3]]}), at_once=2)
    assert exited(run_line(pair, sk.Process("P", time=lambda entity, sim: entity["todo"].pop(), capacity=2))) == [3, 3]


@pytest.mark.parametrize("nest", [lambda gaps: sk.Choice({gaps: 1, 0: 1}), lambda gaps: sk.Cycle([gaps, 0])])
def test_a_schedule_inside_another_gap_steps_over_no_peak(nest):
    quiet = sk.Exponential(mean=240)
    gaps = sk.Schedule({"00:00": quiet, "08:00": sk.Exponential(mean=1), "10:00": quiet})
    # The schedule brings 120 + 22 * 60 / 240 a day, and the gaps of 0 as many again.
    assert len(created("100d", "00:00", gap=nest(gaps))) / 100 == pytest.approx(2 * 125.5, rel=0.04)


@pytest.mark.parametrize("duration", ["3h", "2d"])
@pytest.mark.parametrize("counts", [{"08:00": 20, "09:00": 45, "10:00": 30}, {"08:00": 20, "10:00": 75}])
def test_each_weekdays_last_block_of_counts_needs_an_end(counts, duration):
    counts = {f"Mon-Fri {time}": count for time, count in counts.items()}
    with pytest.raises(sk.ModelError, match="from 'Mon 10:00' has no end"):
        created(duration, "Mon 08:00", counts=sk.Schedule(counts))
    ended = created(duration, "Mon 08:00", counts=sk.Schedule(counts | {"Mon-Fri 11:00": 0}))
    assert len(ended) == (95 if duration == "3h" else 190)


def test_a_night_that_is_as_long_as_the_days_other_blocks_needs_no_end():
    counts = sk.Schedule({"Mon-Sun 06:00": 5, "Mon-Sun 14:00": 4, "Mon-Sun 22:00": 1})
    assert len(created("2d", "Mon 06:00", counts=counts)) == 20
