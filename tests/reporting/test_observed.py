import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import simkit as sk


def desk(start="2024-03-04 08:00"):
    model = sk.Model("Desk", duration="2h", start=start)
    served = sk.Process("Desk", time=sk.Exponential(mean=1.5))
    model.connect(sk.Arrivals("People", rate=30, per="1h"), sk.Queue("Line"), served, sk.Exit("Out"))
    return model


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def study():
    return sk.experiment(desk(), 8, every="30min", within=1, jobs=1)


def dots(ax):
    return {line.get_label(): line.get_xydata().tolist() for line in ax.lines}


@pytest.mark.parametrize(
    "plot, measure", [(sk.plot.counts, "mean_count"), (sk.plot.times, "mean_time"), (sk.plot.throughput, "left")]
)
def test_the_band_is_the_range_of_single_runs_and_observations_outside_it_are_marked(study, ax, plot, measure):
    runs = np.array([sk.run(desk(), replication=each).measure("system", 30)[measure][0] for each in range(8)])
    seen = [runs[0, 0], 1000, np.nan, runs[:, 3].min()]
    plot(study, "System", observed=pd.Series(seen, ["08:00", "08:30", "09:00", "09:30"]), ax=ax)
    band = ax.patches[1].get_data()
    assert band.values == pytest.approx(runs.max(axis=0), rel=1e-4)
    assert band.baseline == pytest.approx(runs.min(axis=0), rel=1e-4)
    assert dots(ax) == {"Observed": [[15, seen[0]], [105, seen[3]]], "Observed, outside the range": [[45, 1000]]}
    assert ax.get_ylim()[1] >= 1000


@pytest.mark.parametrize(
    "index",
    [
        [30, 0, -30],
        pd.to_datetime(["2024-03-04 08:30", "2024-03-04 08:00", "2024-03-05 08:00"]),
        pd.to_timedelta(["30min", "0min", "9h"]),
        pd.PeriodIndex(["2024-03-04 08:30", "2024-03-04 08:00", "2024-03-04 07:30"], freq="30min"),
    ],
)
def test_a_result_takes_its_periods_from_any_index_of_moments(ax, index):
    waits = pd.Series(pd.to_timedelta(["90s", "3min", "1h"]), index)
    sk.plot.times(sk.run(desk()), "Line", observed=waits, ax=ax)
    assert dots(ax) == {"Observed": [[15, 3], [45, 1.5]]}


@pytest.mark.parametrize(
    "observed, options, message",
    [
        ([1, 2], {}, "must have one value for the start"),
        (pd.Series([1, 2]), {}, "period that holds it starts at time 0"),
        (pd.Series({"14:00": 1}), {}, "no value from time 0"),
        (pd.Series({"soon": 1}), {}, "observed= must give the start"),
        (pd.Series({"08:00": "n/a"}), {}, "'n/a' at 08:00"),
        (pd.Series([1, 2], ["08:00", "8:00"]), {}, "several values for 8:00"),
        (pd.Series({"08:00": 80}), {"measure": "share_within"}, "80% is 0.8"),
        (pd.Series({"08:00": 1}), {"name": ["Line", "Desk"]}, "one name"),
    ],
)
def test_observations_that_do_not_fit_are_refused(study, ax, observed, options, message):
    with pytest.raises(sk.ModelError, match=message):
        sk.plot.times(study, **{"name": "Line", **options}, observed=observed, ax=ax)


def test_periods_of_another_length_are_refused(ax):
    with pytest.raises(sk.ModelError, match="2 periods apart"):
        sk.plot.throughput(sk.run(desk()), every=15, observed=pd.Series([9, 9, 9], [0, 30, 60]), ax=ax)
    with pytest.raises(sk.ModelError, match="needs periods too"):
        sk.plot.counts(sk.experiment(desk(), 2, jobs=1), observed=pd.Series([1]), ax=ax)
