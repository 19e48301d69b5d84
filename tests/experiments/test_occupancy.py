import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import simkit as sk


def shop(desks=1, **arrivals):
    model = sk.Model("Shop", duration=12, drain="rate" in arrivals)
    model.connect(
        sk.Arrivals("In", **arrivals), sk.Queue("Line"), sk.Process("Desk", time=4, capacity=desks), sk.Exit("Out")
    )
    return model


@pytest.fixture(scope="module")
def fixed():
    return sk.experiment({desks: shop(desks, times=[0, 0, 0]) for desks in (1, 2)}, 3, jobs=1)


def test_equal_runs_give_each_scenarios_shares_exactly(fixed, tmp_path):
    table = fixed.occupancy("Line")
    assert (table.index.names, table.columns.tolist()) == (["scenario", "count"], ["mean", "low", "high"])
    assert table["mean"].to_dict() == pytest.approx(
        {(1, 0): 1 / 3, (1, 1): 1 / 3, (1, 2): 1 / 3, (2, 0): 2 / 3, (2, 1): 1 / 3}
    )
    assert table["low"].equals(table["high"])
    fixed.save(tmp_path / "saved")
    assert sk.load(tmp_path / "saved").occupancy("Line").equals(table)
    with pytest.raises(sk.ModelError, match="called 'Lien'"):
        fixed.occupancy("Lien")


def test_runs_weigh_by_their_length_and_a_count_that_a_run_never_had_is_0_in_it():
    model, times = shop(rate=0.3), np.zeros((12, 20))
    for replication, row in enumerate(times):
        result = sk.run(model, replication=replication)
        shares = result.occupancy("Line")
        row[: len(shares)] = shares * result.end
    totals = times.sum(axis=1, keepdims=True)
    expected = times.sum(axis=0) / totals.sum()
    error = stats.sem(times - expected * totals) / totals.mean()
    table = sk.experiment(model, 12, jobs=1).occupancy("Line").loc["Shop"].reindex(range(20), fill_value=0)
    assert table["mean"].tolist() == pytest.approx(expected)
    assert table["high"].tolist() == pytest.approx(expected + stats.t.ppf(0.975, 11) * error)


def test_the_plot_has_a_bar_for_each_count_and_marks_each_capacity(fixed):
    ax = sk.plot.occupancy(sk.run(shop(2, times=[0, 0, 0])), "Desk", ax=Figure().add_subplot())
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([1 / 3] * 3)
    assert [line.get_xdata()[0] for line in ax.lines] == [2]
    ax = sk.plot.occupancy(fixed, "Desk", ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["1", "2", "Capacity: 1", "Capacity: 2"]
