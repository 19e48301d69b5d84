import pytest
from matplotlib.figure import Figure

import simkit as sk

WAIT = sk.Measure("Line", "mean_time")


def shop(service=4.0, desks=1, paint="red", duration=60):
    """Three come at 0. At one desk they wait 0, 1 and 2 services, and at two desks 0, 0 and 1."""
    model = sk.Model("Shop", duration=duration)
    desk = sk.Process("Desk", time=service, capacity=desks)
    model.connect(sk.Arrivals("In", times=[0, 0, 0]), sk.Queue("Line"), desk, sk.Exit("Out"))
    return model


def counter(service=1.6, demand=1.0):
    model = sk.Model("Counter", duration=3000, warmup=200)
    desk = sk.Process("Desk", time=sk.Exponential(mean=service))
    model.connect(sk.Arrivals("In", rate=0.3 * demand), sk.Queue("Line"), desk, sk.Exit("Out"))
    return model


@pytest.fixture(scope="module")
def found():
    return sk.sensitivity(shop, {"paint": ["blue"], "desks": (2, 3), "service": (1.0, 6.0)}, WAIT, replications=2)


def test_each_end_is_compared_with_the_defaults_and_the_widest_comes_first(found):
    assert found.table.index.names == ["parameter", "value"]
    assert list(found.table.index) == [("service", 1), ("service", 6), ("desks", 2), ("desks", 3), ("paint", "blue")]
    assert list(found.table["mean"]) == pytest.approx([-3, 2, 4 / 3 - 4, -4, 0])
    assert found.base == {"paint": "red", "desks": 1, "service": 4}
    assert "service moves mean time in Line most" in found.answer and "No clear change comes from paint" in found.answer


def test_the_base_may_be_given_and_holds_for_the_parameters_that_stay():
    found = sk.sensitivity(shop, {"service": (3, 12)}, WAIT, base={"desks": 2, "service": 6}, replications=2)
    assert list(found.table["mean"]) == pytest.approx([-1, 2])


def test_the_differences_are_paired_and_agree_with_theory_on_any_number_of_workers():
    def wait(service=1.6, demand=1.0):
        return 0.3 * demand * service**2 / (1 - 0.3 * demand * service)

    ranges = {"demand": (0.9, 1.1), "service": (1.4, 1.8)}
    found = sk.sensitivity(counter, ranges, WAIT, jobs=1)
    assert found.table.index[0][0] == "service"
    for (name, value), row in found.table.iterrows():
        assert row["mean"] == pytest.approx(wait(**{name: value}) - wait(), abs=row["high"] - row["low"])
    alone = found.experiment.summary().loc["Base", "component", "Line", "mean_time"]
    assert found.table.loc[("demand", 0.9), "high"] - found.table.loc[("demand", 0.9), "low"] < alone.high - alone.low
    assert sk.sensitivity(counter, ranges, WAIT, jobs=2).table.equals(found.table)


def test_true_is_not_written_as_one():
    found = sk.sensitivity(shop, {"service": (1, 6), "paint": [True]}, WAIT, replications=2)
    assert found.brief()["Moved to"].tolist() == ["1", "6", "True"]


def test_a_value_that_leaves_many_unfinished_is_not_called_harmless():
    found = sk.sensitivity(shop, {"service": [100]}, WAIT, replications=2)
    assert "cannot be told, and may be large" in found.answer


def test_the_tornado_and_the_report(found, tmp_path):
    ax = found.plot(Figure().add_subplot())
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(list(found.table["mean"]))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["service (4.0)", "desks (1)", "paint (red)"]
    assert "service moves mean time in Line most" in sk.report(found, tmp_path / "report").read_text("utf-8")


def test_ctrl_c_keeps_the_pairs_that_had_finished():
    def wait(result):
        if result.replication == 3:
            raise KeyboardInterrupt
        return WAIT(result)

    with pytest.raises(KeyboardInterrupt) as stop:
        sk.sensitivity(shop, {"service": (1, 6)}, wait, jobs=1)
    assert stop.value.found.table[["mean", "n"]].to_numpy().tolist() == [[-3, 3], [2, 3]]


@pytest.mark.parametrize(
    "build, ranges, measure, message",
    [
        (shop, {}, WAIT, "Give some parameters"),
        (shop, {"service": 3}, WAIT, "two ends"),
        (shop, {"service": (3, 3)}, WAIT, "each value once"),
        (shop, {"servise": (1, 2)}, WAIT, "Its parameters are: service"),
        (shop, {"service": (1, 2)}, sk.Measure("Lime"), "called 'Lime'"),
        (shop, {"service": (1, 2)}, "Line", "give a Measure"),
        (lambda service: shop(service), {"service": (1, 2)}, WAIT, "no default for service.*base="),
        (shop, {"service": (1, 2)}, lambda result: None, "no value in any run"),
    ],
)
def test_what_cannot_be_answered_is_refused(build, ranges, measure, message):
    with pytest.raises(sk.ModelError, match=message):
        sk.sensitivity(build, ranges, measure, replications=2)
