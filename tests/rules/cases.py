"""A shorthand for cases small enough to work by hand."""

import pandas as pd
import pytest

import simkit as sk

OUT = sk.Exit("Out")
LINE = sk.Queue("Line")
BY_RANK = sk.Queue("Line", priority=sk.Attribute("rank"))
WORK = sk.Attribute("work")


def arrive(*times, name="In", **columns):
    """Arrivals at these times. Each keyword is an attribute, with a value for each entity."""
    return sk.Arrivals(name, times=pd.DataFrame({"time": times, **columns}))


def model_of(*chains, routes=None, duration=100, **options):
    """A model with each chain connected, and each of `routes` given."""
    model = sk.Model("Case", duration=duration, **options)
    for chain in chains:
        model.connect(*chain)
    for component, rule in (routes or {}).items():
        model.route(component, rule)
    return model


def run(*chains, seed=0, **options):
    return sk.run(model_of(*chains, **options), seed=seed)


def run_line(*steps, **options):
    """Run these steps, one after the other, to the Exit "Out"."""
    return run([*steps, OUT], **options)


def _listed(column):
    return [None if pd.isna(value) else value for value in column]


def exited(result):
    """When each entity left the model, or None."""
    return _listed(result.entities["exited"])


def exits(result):
    return _listed(result.entities["exit"])


def visits(result, component, column="entered"):
    """One column of a component's visits, by entity."""
    table = result.visits
    return _listed(table[table["component"] == component].sort_values("entity", kind="stable")[column])


def journey(result, entity):
    table = result.visits
    return table[table["entity"] == entity]["component"].tolist()


def assert_measures(result, name, of="component", **expected):
    row = result.summary(of=of).loc[name]
    assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
