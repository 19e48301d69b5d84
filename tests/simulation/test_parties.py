"""A log with a row for each party gives an entity for each member."""

from pathlib import Path

import simkit as sk


def test_each_row_brings_as_many_as_its_column_says():
    log = sk.read_arrivals(Path(__file__).parents[1] / "inputs" / "files" / "party_size.csv")
    model = sk.Model("Parties", duration=100)
    model.connect(sk.Arrivals("In", times=log, at_once=sk.Attribute("passengers")), sk.Exit("Out"))
    assert sk.run(model).entities["exited"].tolist() == [25] * 3 + [45] * 5 + [80] * 2
