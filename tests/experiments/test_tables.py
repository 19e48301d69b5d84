import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simkit as sk
from models import border_crossing

WAIT = ("component", "Line", "mean_time")


def test_interval_is_students_t(alternating):
    summary = sk.experiment(alternating(2, 4, 6), 3).summary()
    assert summary.index.names == ["scenario", "of", "name", "measure"]
    assert list(summary.columns) == ["mean", "low", "high", "n"]
    half = 4.302653 * 2 / math.sqrt(3)
    assert list(summary.loc["Bank", "component", "Tellers", "mean_time"]) == pytest.approx([4, 0, 4 + half, 3])


def test_summary_agrees_with_scipy_at_any_level(station):
    experiment = sk.experiment(station(3), 12, seed=5)
    waits = experiment.runs.query("of == 'component' and name == 'Line' and measure == 'mean_count'")["value"]
    row = experiment.summary(0.8).loc["Bank", "component", "Line", "mean_count"]
    assert (row.low, row.high) == pytest.approx(stats.t.interval(0.8, 11, waits.mean(), stats.sem(waits)))


def test_any_replication_can_be_repeated(station):
    model = station(3)
    runs = sk.experiment(model, 4, seed=7, within=2, when="entered").runs
    assert list(runs.columns) == ["scenario", "replication", "of", "name", "measure", "value"]
    result = sk.run(model, seed=7, replication=2)
    for of in ("component", "group", "system"):
        table = result.summary(of, within=2, when="entered").stack().dropna()
        kept = runs.query("replication == 2 and of == @of").set_index(["name", "measure"])["value"].dropna()
        assert kept.to_dict() == table.to_dict()


def test_a_missing_measure_shows_in_n(alternating):
    summary = sk.experiment(alternating(2, 50, 4), 3).summary().loc["Bank", "component"]
    assert list(summary.loc["Tellers", "mean_time"][["mean", "n"]]) == [3, 2]
    assert summary.loc["Line", "oldest"].n == 0
    assert ("Line", "utilization") not in summary.index


def test_one_replication_has_no_interval(alternating):
    experiment = sk.experiment(alternating(2), 1)
    summary = experiment.summary()
    assert summary.loc["Bank", "component", "Tellers", "mean_time"]["mean"] == 2
    assert summary[["low", "high"]].isna().all().all()
    assert "no interval" in repr(experiment)


def test_an_absent_class_counts_as_zero_and_has_no_times(alternating):
    experiment = sk.experiment(alternating(2, 4, 4, 4), 4, by="kind", every=5)
    rare = experiment.summary().loc["Bank", "component", "Tellers", "rare"]
    assert list(rare.loc["entered", ["mean", "n"]]) == [0.25, 4]
    assert list(rare.loc["utilization", ["mean", "n"]]) == pytest.approx([0.05, 4])
    assert list(rare.loc["mean_time", ["mean", "n"]]) == [2, 1]
    assert list(rare.loc["capacity", ["mean", "n"]]) == [1, 4]
    assert list(experiment.intervals().loc["Bank", "component", "Tellers", "rare", "entered"]["mean"]) == [0.25, 0]
    assert experiment.summary(split=False).loc["Bank", "component", "Tellers", "mean_time"]["mean"] == 3.5
    assert "kind" in experiment.runs
    assert "kind" not in experiment.intervals(split=False).index.names


def test_a_drained_replication_stays_empty_after_its_end(alternating):
    # The work runs 1-15 in one replication and 1-28 in the other.
    table = sk.experiment(alternating(14, 27, drain=True, start="08:00"), 2, every=10).intervals()
    tellers = table.loc["Bank", "component", "Tellers"]
    counts = tellers.loc["mean_count"]
    assert list(counts.index) == [0, 10, 20]
    assert list(counts["end"]) == [10, 20, 28]
    assert list(counts["clock"]) == ["08:00", "08:10", "08:20"]
    assert list(counts["mean"]) == pytest.approx([0.9, 0.75, 0.5])
    assert list(counts["n"]) == [2, 2, 2]
    assert list(tellers.loc["min_count"]["mean"]) == [0, 0.5, 0.5]
    assert list(tellers.loc["left"]["mean"]) == [0, 0.5, 0.5]
    assert list(tellers.loc["mean_time"]["n"]) == [0, 1, 1]
    assert list(tellers.loc["utilization"]["n"]) == [2, 2, 1]


def test_a_twin_differs_by_exactly_zero(station):
    experiment = sk.experiment({"a": station(3), "b": station(3)}, 5, measures={"end": lambda result: result.end})
    differences = experiment.differences("a")
    assert list(differences.index.unique("scenario")) == ["b"]
    assert differences.loc["b", *WAIT].n == 5
    assert (differences.query("n > 1")[["mean", "low", "high"]] == 0).all().all()


def test_pairing_is_tighter_than_independent_seeds():
    key = ("system", "System", "mean_time")
    paired = sk.experiment({"a": border_crossing.build(), "b": border_crossing.build(spaces=16)}, 12, jobs=1)
    other = sk.experiment({"b": border_crossing.build(spaces=16)}, 12, seed=1, jobs=1)

    def times(experiment, label):
        return experiment.runs.set_index(["scenario", "of", "name", "measure"]).sort_index().loc[label, *key]["value"]

    apart = times(other, "b").to_numpy() - times(paired, "a").to_numpy()
    row = paired.differences("a").loc["b", *key]
    assert row.high - row["mean"] < stats.t.ppf(0.975, 11) * stats.sem(apart)


def test_differences_between_unlike_scenarios(station):
    def build(kind, extra):
        model = sk.Model("Shop", duration=10 + 10 * extra)
        steps = [sk.Queue("Line"), sk.Process("Till", time=2), *[sk.Process("Packing", time=3)] * extra]
        model.connect(sk.Arrivals("In", times=[1], attributes={"kind": kind}), *steps, sk.Exit("Out"))
        return model

    experiment = sk.experiment({"old": build("a", 0), "new": build("b", 1)}, 2, by="kind", every=10)
    whole = experiment.differences("old", split=False).loc["new"]
    assert whole.loc["system", "System", "mean_time"]["mean"] == 3
    assert whole.loc["component", "Packing", "entered"].n == 0
    till = experiment.differences("old").loc["new", "component", "Till"]
    assert (till.loc["a", "entered"]["mean"], till.loc["b", "entered"]["mean"]) == (-1, 1)
    assert till.loc["a", "mean_time"].n == 0
    assert list(experiment.intervals().groupby("scenario")["end"].max().loc[["old", "new"]]) == [10, 20]


def test_custom_measures(alternating):
    measures = {"gone": lambda result: result.entities["exited"].max(), "none": lambda result: None}
    summary = sk.experiment(alternating(2, 4, 50), 3, measures=measures).summary().loc["Bank", "custom"]
    assert list(summary.loc["gone", "gone"][["mean", "n"]]) == [4, 2]
    assert summary.loc["none", "none"].n == 0


def test_precision_adds_replications_until_it_is_reached(station):
    experiment = sk.experiment(station(3), 10, precision=0.2)
    assert experiment.precision_met
    assert experiment.replications > 10
    for key in (WAIT, ("system", "System", "mean_time")):
        row = experiment.summary().loc["Bank", *key]
        assert row.high - row["mean"] <= 0.2 * row["mean"]


def test_precision_stops_at_its_cap_and_says_so(station):
    with pytest.warns(UserWarning, match="not reached in 25 replications.*'Line'"):
        experiment = sk.experiment(station(3), 10, precision=0.001, max_replications=25)
    assert (experiment.replications, experiment.precision_met) == (25, False)


@pytest.mark.parametrize("servers", [6, 50])
def test_a_wait_of_next_to_nothing_does_not_hold_up_precision(station, servers):
    experiment = sk.experiment(station(servers), precision=0.1)
    assert experiment.precision_met
    assert experiment.replications < 100


def test_grid(station):
    scenarios = sk.grid(station, servers=np.array([2, 3]), time=range(4, 6), duration=50)
    assert list(scenarios) == ["servers=2, time=4", "servers=2, time=5", "servers=3, time=4", "servers=3, time=5"]
    experiment = sk.experiment(scenarios, 2)
    assert experiment.scenarios == list(scenarios)
    assert experiment.parameters["servers=3, time=4"] == {"servers": 3, "time": 4, "duration": 50}
    capacities = experiment.summary().xs(("component", "Tellers", "capacity"), level=["of", "name", "measure"])
    assert list(capacities["mean"]) == [2, 2, 3, 3]


def test_part_of_a_key_is_found_without_warning(station):
    experiment = sk.experiment({"z": station(2), 4: station(4), "a": station(3)}, 2, every=100)
    with warnings.catch_warnings(action="error"):
        assert experiment.summary().loc[(4, "component", "Tellers")].loc["capacity", "mean"] == 4
        assert list(experiment.intervals().loc[("a", *WAIT)].index) == [0, 100, 200]


def test_an_attribute_may_be_named_like_a_column(station):
    model = station(arrivals={"times": [1], "attributes": {"value": "high"}})
    runs = sk.experiment(model, 2, by="value").runs
    assert set(runs["value_attribute"]) == {"high"}
    assert runs["value"].dtype == float


def test_display_keeps_names_as_text(station):
    experiment = sk.experiment({"<script>": station(3)}, 3, measures={"<img>": lambda result: 1})
    html = experiment._repr_html_()
    assert "&lt;script&gt;" in html
    assert "&lt;img&gt;" in html
    assert "<script" not in html
    assert "<img" not in html


def test_an_experiment_pickles_although_its_model_has_lambdas(alternating):
    experiment = sk.experiment(alternating(1, 2), 2)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(experiment)).runs, experiment.runs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replications": 0}, "replications=0"),
        ({"replications": 2.5}, "whole number"),
        ({"replications": 10**12}, "limits.rows"),
        ({"precision": 5}, "0.05 is"),
        ({"seed": -1}, "seed=-1"),
        ({"jobs": 0}, "jobs=0"),
        ({"client": "a scheduler"}, "Dask client"),
        ({"measures": [len]}, "measures must"),
        ({"every": "soon"}, "not a length"),
        ({"every": 1e-9}, "limit"),
        ({"every": 0.1, "replications": 10**6}, "would keep about"),
        ({"by": "colour"}, "colour"),
        ({"when": "now"}, "when='now'"),
    ],
)
def test_bad_options_are_named(station, options, message):
    with pytest.raises(sk.ModelError, match=message):
        sk.experiment(station(3), **options)


def test_bad_requests_are_named(station):
    with pytest.raises(sk.ModelError, match="different units"):
        sk.experiment({"a": station(), "b": station(time_unit="h")})
    with pytest.raises(sk.ModelError, match="call it"):
        sk.experiment(station)
    with pytest.raises(sk.ModelError, match="Scenario 'empty'"):
        sk.experiment({"a": station(), "empty": sk.Model("Empty", duration=1)})
    with pytest.raises(sk.ModelError, match="Its parameters are: servers"):
        sk.grid(lambda servers: station(servers), servers=[1], booths=[2])
    with pytest.raises(sk.ModelError, match="once"):
        sk.grid(station, servers=[1, 1])
    experiment = sk.experiment(station(3), 2)
    with pytest.raises(sk.ModelError, match="every="):
        experiment.intervals()
    with pytest.raises(sk.ModelError, match="Choose one of"):
        experiment.differences("Shop")
    with pytest.raises(sk.ModelError, match=r"such as 0\.95"):
        experiment.summary(95)


def test_a_closed_loop_reaches_its_precision_without_a_time_in_the_system():
    pallets, model = sk.Queue("Pallets", initial=2), sk.Model("Loop", duration=9, time_unit="w")
    model.connect(pallets, sk.Process("Mill", time=2), pallets)
    experiment = sk.experiment(model, 10, precision=0.05, jobs=1)
    assert (experiment.precision_met, experiment.replications) == (True, 10)
    assert "Times are in weeks." in repr(experiment)
