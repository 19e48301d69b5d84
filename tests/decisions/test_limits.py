"""A search or a sensitivity that is too large is refused before anything is built."""

import pytest

import simkit as sk

WAIT = sk.Measure("Line")


def build(**parameters):
    pytest.fail("A model was built.")


def test_a_space_of_too_many_parameters_is_refused():
    with pytest.raises(sk.ModelError, match=r"101 parameters.*sk\.limits\.parameters"):
        sk.optimize(build, {f"p{number}": range(3) for number in range(101)}, minimize=WAIT)


def test_a_range_too_long_to_count_is_refused():
    with pytest.raises(sk.ModelError, match="Give the range a step"):
        sk.optimize(build, {"size": range(10**30)}, minimize=WAIT)


@pytest.mark.parametrize("ranges", [{"a": range(10**30)}, {"a": range(600), "b": range(600)}])
def test_a_sensitivity_of_too_many_values_is_refused(ranges):
    with pytest.raises(sk.ModelError, match=r"sk\.limits\.scenarios"):
        sk.sensitivity(build, ranges, WAIT)
