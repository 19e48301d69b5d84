"""Means, percentiles and shares of stays are over all the stays of all replications."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import simkit as sk
from benchmarks import coverage

SYSTEM_TIME = ("system", "System", "mean_time")


def bank(tellers=3, rate=0.25, drain=True, shortest_first=False, **attributes):
    model = sk.Model("Bank", duration="8h", drain=drain)
    attributes = {"job": sk.Exponential(mean=10), "kind": sk.Choice({"usual": 98, "rare": 2}), **attributes}
    model.connect(
        sk.Arrivals("In", rate=rate, attributes=attributes),
        sk.Queue("Line", priority=sk.Attribute("job") if shortest_first else 0),
        sk.Process("Tellers", time=sk.Attribute("job"), capacity=tellers),
        sk.Exit("Out"),
    )
    return model


@pytest.mark.parametrize("when", ["left", "entered"])
@pytest.mark.parametrize("split", [False, True])
def test_figures_are_those_of_all_stays_together(when, split):
    model = bank()
    study = sk.experiment(model, 40, every=120, by="kind", within=5, when=when, jobs=1)
    stays = pd.concat(sk.run(model, replication=each).stays(by="kind") for each in range(40))
    stays = stays[stays["name"].isin(["Line", "Tellers"])].assign(start=lambda each: each[when] // 120 * 120)
    keys = ["name", "kind"] if split else ["name"]
    for table, levels in ((study.summary(split=split), keys), (study.intervals(split=split), [*keys, "start"])):
        times = stays.groupby(levels)["time"]
        for measure, expected, tolerance in (
            ("mean_time", times.mean(), 1e-9),
            ("share_within", times.agg(lambda each: (each <= 5).mean()), 1e-9),
            ("p50_time", times.median(), 0.01),
            ("p90_time", times.quantile(0.9), 0.01),
            ("p95_time", times.quantile(0.95), 0.01),
        ):
            found = table.loc["Bank", "component"].xs(measure, level="measure")["mean"]
            assert found[expected.index].tolist() == pytest.approx(expected.tolist(), rel=tolerance)


def test_a_busy_run_weighs_more_than_a_quiet_one():
    # One stay of 1 in the first run, and three of 5 in the second.
    model = sk.Model("Shop", duration=20)
    arrivals = sk.Arrivals("In", times=[0], at_once=lambda entity, sim: (1, 3)[sim.replication])
    work = sk.Process("Work", time=lambda entity, sim: (1, 5)[sim.replication], capacity=None)
    model.connect(arrivals, work, sk.Exit("Out"))
    study = sk.experiment(model, 2, within=2)
    figures = study.summary().loc["Shop", "system", "System"]
    assert figures.loc[["mean_time", "p50_time", "share_within"], "mean"].tolist() == [4, 5, 0.25]
    assert figures.loc["share_within", ["low", "high"]].tolist() == [0, 1]
    assert study.runs.query("of == 'system' and measure == 'mean_time'")["value"].tolist() == [1, 5]


def test_equal_stays_have_exact_percentiles(station):
    study = sk.experiment(station(None, arrivals={"rate": 0.2}, time=0.7), 5, every=100)
    for table in (study.summary(), study.intervals()):
        figures = table.loc["Bank", "component", "Tellers"].loc[["p50_time", "p90_time"], ["mean", "low", "high"]]
        assert np.allclose(figures, 0.7, rtol=1e-9, atol=0)


def test_times_that_recur_are_exact_percentiles(station):
    # They wait 0, 1, ... 19 in every run.
    summary = sk.experiment(station(arrivals={"times": [0] * 20}, time=1), 5).summary()
    assert summary.loc["Bank", "component", "Line", "p90_time"].tolist() == pytest.approx([17.1, 17.1, 17.1, 5])


def test_a_bin_may_hold_any_number_of_stays():
    model = sk.Model("Press", duration=50_000)
    press = sk.Process("Press", time=sk.Cycle([0.5, 0.5, 0.5, 0.5, 0.55]))
    model.connect(sk.Arrivals("In", gap=1), press, sk.Exit("Out"))
    study = sk.experiment(model, 2, every=50_000, jobs=1)
    for table in (study.summary(), study.intervals()):
        own = table.xs(("component", "Press"), level=("of", "name"))["mean"]
        found = [own.xs(measure, level="measure").item() for measure in ("p50_time", "p90_time")]
        assert found == pytest.approx([0.5, 0.55], rel=0.01)


def test_intervals_cover_the_truth():
    shares = coverage.coverage(20, replications=10, days=20_000)
    assert 0.88 < np.mean(list(shares.values())) < 0.995
    assert min(shares.values()) > 0.7


def test_memory_does_not_grow_with_the_replications():
    def peak(replications):
        tracemalloc.start()
        sk.experiment(bank(rate=0.02), replications, every=1, by="kind", jobs=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)
    assert peak(60) < 1.5 * peak(10)


@pytest.mark.parametrize("rate", [0.05, 10])
def test_a_split_by_a_measurement_is_refused(rate):
    with pytest.raises(sk.ModelError, match="by='job' would make a class of nearly every entity") as caught:
        sk.experiment(bank(None, rate), 1000, by="job", every=10, jobs=1)
    assert caught.value.experiment is None or caught.value.experiment.replications < 200


def test_an_overloaded_scenario_gets_no_verdict_on_time(tmp_path):
    models = {"three": bank(3, 1 / 3, drain=False), "two": bank(2, 1 / 3, drain=False, shortest_first=True)}
    study = sk.experiment(models, 30, within=60)
    verdicts = study.verdicts("three").loc["two", "system", "System"]["verdict"]
    assert verdicts["mean_time"] == verdicts["p90_time"] == verdicts["share_within"] == "Too many unfinished to tell"
    assert verdicts["mean_count"] != "Too many unfinished to tell"
    with pytest.warns(UserWarning, match="too many unfinished"):
        study.differences("three")
    page = sk.report(study, tmp_path / "report").read_text(encoding="utf-8")
    assert "The times cannot be compared" in page
    assert "Mean number waiting" in page
    assert "falls by" not in page


def test_a_few_unfinished_stays_can_overturn_a_verdict():
    # Of 40 stays, one never ends in the scenario whose others are quicker.
    def build(usual, first):
        model = sk.Model("Shop", duration=1000)
        work = sk.Process("Work", time=sk.Cycle([first, *[usual] * 39]), capacity=None)
        model.connect(sk.Arrivals("In", times=range(40)), work, sk.Exit("Out"))
        return model

    study = sk.experiment({"a": build(5, 5), "b": build(4, 5000), "c": build(4, 4)}, 2)
    verdicts = study.verdicts("a")["verdict"]
    assert (verdicts["b", *SYSTEM_TIME], verdicts["c", *SYSTEM_TIME]) == (
        "Too many unfinished to tell",
        "Clearly lower",
    )


def test_a_measure_that_few_runs_have_says_so_on_the_page(station, tmp_path):
    measures = {"Rare": lambda result: result.replication if result.replication < 3 else None}
    page = sk.report(station(3, duration=30), tmp_path / "report", measures=measures)
    assert "a value in 3 of 30 runs" in page.read_text(encoding="utf-8")
