"""Small models that the tests of the tables share."""

import pytest

import simkit as sk


def run_line(times, *steps, duration=100, attributes=None, **options):
    """Arrivals at `times` go through the steps to the Exit "Out"."""
    model = sk.Model("Shop", duration=duration, **options)
    model.connect(sk.Arrivals("In", times=times, attributes=attributes or {}), *steps, sk.Exit("Out"))
    return sk.run(model)


def assert_row(row, **expected):
    assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
