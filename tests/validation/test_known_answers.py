import pytest

from tests.validation.cases import CASES


@pytest.mark.parametrize("case", CASES)
def test_each_figure_is_within_four_standard_errors_of_its_known_answer(case):
    for comparison in CASES[case]():
        assert abs(comparison.errors_apart) < 4, comparison
        assert comparison.error < 0.035 * comparison.expected, f"too noisy to show a fault: {comparison}"
