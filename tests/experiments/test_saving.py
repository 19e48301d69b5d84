from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simkit as sk
from simkit.analysis import storage


def test_an_experiment_comes_back_whole(station, tmp_path):
    def build(servers):
        attributes = {"kind": sk.Choice({"a": 5, 2: 3, (1, "x"): 1})}
        return station(servers, arrivals={"rate": 0.1, "attributes": attributes}, drain=True, start="08:00")

    options = {"every": "2h", "by": ["kind", "exit"], "within": 5, "goals": [sk.Measure("Line").at_most(9, every=60)]}
    options["measures"] = {"end": lambda result: result.end, "cost": sk.Cost({"Tellers": 9, "Line": 1}, per=60)}
    saved = sk.experiment(sk.grid(build, servers=[1, 2]), 3, seed=4, **options)
    saved.save(tmp_path / "study.parquet")
    loaded = sk.load(tmp_path / "study.parquet")
    for table in (
        lambda each: each.runs,
        lambda each: each.summary(split=False),
        lambda each: each.intervals(),
        lambda each: each.goals,
        lambda each: each.breakdown("cost"),
        lambda each: each.verdicts("servers=1"),
    ):
        pd.testing.assert_frame_equal(table(loaded), table(saved), check_exact=True)
    for member in ("blueprints", "parameters", "seed", "replications", "every", "by", "within", "when", "measures"):
        assert getattr(loaded, member) == getattr(saved, member)


def test_values_that_recur_far_apart_are_stored_once(tmp_path):
    distinct = np.random.default_rng(0).random(200_000)
    numbers = np.tile(distinct, 4)
    storage.write(tmp_path / "study.parquet", "experiment", {}, {"numbers": numbers}, repetitive=True)
    assert (tmp_path / "study.parquet").stat().st_size < 0.6 * numbers.nbytes
    assert np.array_equal(storage.read(tmp_path / "study.parquet").columns["numbers"], numbers)


def test_load_reads_a_result_too(station, tmp_path):
    result = sk.run(station(3))
    result.save(tmp_path / "run.parquet")
    pd.testing.assert_frame_equal(sk.load(tmp_path / "run.parquet").visits, result.visits)


def test_a_damaged_file_is_named(station, tmp_path):
    path = tmp_path / "study.parquet"
    sk.experiment(station(3), 2).save(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(sk.InputError, match=r"study\.parquet is damaged"):
        sk.load(path)


def test_a_file_of_version_1_still_opens():
    # Never write this file again. In it one entity comes at 1, and is "rare" in the first of three replications.
    # Its service takes 2, 4 and 12, plus `extra`, in a drained run of 10.
    experiment = sk.load(Path(__file__).with_name("experiment_v1.parquet"))
    assert experiment.parameters == {"extra=0": {"extra": 0}, "extra=1": {"extra": 1}}
    assert (experiment.seed, experiment.every, experiment.by, experiment.within) == (3, 5, ("kind",), 4)
    assert experiment.blueprint.clock.label(0) == "08:00"
    tellers = experiment.summary().loc["extra=0", "component", "Tellers"]
    assert list(tellers.loc["usual", "mean_time"][["mean", "n"]]) == [8, 2]
    assert tellers.loc["usual", "share_within"]["mean"] == 0.5
    assert experiment.summary(split=False).loc["extra=0", "custom", "exit", "exit"]["mean"] == 7
    assert experiment.differences("extra=0", split=False).loc["extra=1", "system", "System", "mean_time"].high == 1
    left = experiment.intervals(split=False).loc["extra=0", "system", "System", "left"]
    assert list(left["mean"]) == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_file_of_version_1_keeps_the_figures_that_it_was_saved_with(tmp_path, saved_again):
    # Never write these files again. Release 0.2.0 saved the one, and worked out the tables in the other.
    experiment = sk.load(Path(__file__).with_name("random_v1.parquet"))
    expected = pd.read_parquet(Path(__file__).with_name("random_v1_tables.parquet"))
    if saved_again:
        experiment.save(tmp_path / "again.parquet")
        experiment = sk.load(tmp_path / "again.parquet")
    tables = {
        "summary": experiment.summary(),
        "unsplit": experiment.summary(0.8, split=False),
        "intervals": experiment.intervals(),
        "differences": experiment.differences("tellers=2"),
    }
    for name, table in tables.items():
        found = table[expected.columns].set_axis([" ".join(map(str, key)) for key in table.index])
        pd.testing.assert_frame_equal(found, expected.loc[name], rtol=1e-12)


def test_a_file_of_version_1_makes_a_report(tmp_path):
    page = sk.report(sk.load(Path(__file__).with_name("random_v1.parquet")), tmp_path / "report")
    assert "Service level" in page.read_text(encoding="utf-8")
