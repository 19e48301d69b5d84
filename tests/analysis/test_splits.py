import warnings

import pytest

import simkit as sk
from simkit.analysis.measures import ADDITIVE
from tests.analysis.shops import run_line


def test_a_stay_takes_the_value_at_its_start_or_else_the_first_given():
    steps = (
        sk.Process("Before", time=1),
        sk.Assign("Triage", attributes={"acuity": "low"}),
        sk.Process("Between", time=1),
        sk.Assign("Again", attributes={"acuity": "high"}),
        sk.Process("After", time=1),
    )
    result = run_line([0], *steps)
    labels = result.stays(by="acuity").set_index("name")["acuity"]
    assert labels[["Before", "Between", "After"]].tolist() == ["low", "low", "high"]
    assert result.summary(of="system", by="acuity").index.tolist() == [("System", "low")]
    assert result.entities["acuity"].tolist() == ["high"]


def test_those_with_no_value_are_kept_so_the_split_adds_up():
    steps = sk.Queue("Line"), sk.Process("Desk", time=4), sk.Assign("Stamp", attributes={"ok": sk.Cycle([True, False])})
    result = run_line([0, 0, 0, 0], *steps, duration=10)
    split = result.intervals(5, by="ok")
    assert result.summary(by="ok").loc["Line", "entered"].tolist() == [2, 1, 1]
    assert split.index.get_level_values("ok").hasnans
    total = split[list(ADDITIVE)].groupby(["name", "start"], sort=False).sum(min_count=1)
    assert total.to_numpy() == pytest.approx(result.intervals(5)[list(ADDITIVE)].to_numpy(), nan_ok=True)


def test_part_of_a_key_can_be_looked_up_without_a_warning():
    attributes = {"kind": sk.Cycle(["z", None, "a"])}
    table = run_line([0, 0, 0], sk.Process("Desk", time=1), attributes=attributes).intervals(50, by=["kind", "source"])
    with warnings.catch_warnings(action="error"):
        assert table.loc[("Desk", "z"), "entered"].tolist() == [1, 0]


def test_odd_values_can_be_labels():
    values = iter([(1, 2), "text", 3, [4], float("nan")])
    result = run_line([0] * 5, sk.Queue("Line"), attributes={"odd": lambda entity, sim: next(values)})
    assert {key[1] for key in result.measure("system", by="odd").keys} == {None, (1, 2), "text", 3, "[4]"}
    assert result.summary(of="system", by="odd")["entered"].tolist() == [1] * 5


@pytest.mark.parametrize("name", ["name", "start", "left"])
def test_an_attribute_never_takes_the_name_of_a_column(name):
    result = run_line([0], sk.Process("Desk", time=1), attributes={name: "x"})
    flat = result.intervals(100, of="system", by=name).reset_index()
    assert flat.loc[0, [f"{name}_attribute", "name", "start", "left"]].tolist() == ["x", "System", 0, 1]
    assert result.stays("system", by=name).loc[0, ["name", "left"]].tolist() == ["System", 1]
