"""Those who give up waiting."""

import pytest

import simkit as sk
from tests.rules.cases import OUT, WORK, arrive, assert_measures, exited, exits, run, run_line

GAVE_UP = sk.Exit("Gave up")


def impatient(patience, **options):
    return sk.Queue("Line", patience=patience, renege_to=GAVE_UP, **options)


def three_callers(patience):
    source = arrive(0, 1, 5, name="In", who=list("ABC"), work=[10, 1, 2])
    return run_line(source, impatient(sk.By("who", {"B": patience, "A": None, "C": None})), sk.Process("D", time=WORK))


def test_one_who_runs_out_of_patience_leaves():
    result = three_callers(3)
    assert (exits(result), exited(result)) == (["Out", "Gave up", "Out"], [10, 4, 12])
    assert_measures(result, "Line", reneged=1)
    assert_measures(result, "System", "system", lost=1, mean_time=8.5)


def test_one_whose_turn_comes_as_patience_runs_out_is_served():
    assert exited(three_callers(9)) == [10, 11, 13]


def test_no_patience_at_all_still_takes_an_open_desk():
    assert exits(run_line(arrive(0, 1, 5), impatient(0), sk.Process("Desk", time=5))) == ["Out", "Gave up", "Out"]


@pytest.mark.parametrize("order", ["fifo", "lifo", "random"])
def test_one_may_give_up_from_the_middle_of_the_line(order):
    result = run_line(arrive(0, 1, 2, 3), impatient(sk.Cycle([50, 50, 4, 50]), order=order), sk.Process("D", time=10))
    assert exited(result)[2] == 6
    assert sorted(exited(result)) == [6, 10, 20, 30]


def test_patience_ends_on_setting_off_for_the_desk():
    assert exits(run_line(arrive(0), impatient(1), sk.Path("Walk", time=5), sk.Process("Desk", time=5))) == ["Out"]


def test_the_next_in_line_goes_on_when_a_blocked_first_gives_up():
    line, desk = impatient(sk.Cycle([3, 3, 50])), sk.Process("Desk", time=10)
    assert exited(run([arrive(0, 1, 2), line], [desk, OUT], routes={line: sk.Cycle([desk, desk, OUT])})) == [10, 4, 4]


def test_one_who_gives_up_may_try_again_with_fresh_patience():
    later = sk.Path("Later", time=2)
    line = sk.Queue("Line", patience=3, renege_to=later)
    result = run([arrive(0, 1), line, sk.Process("Desk", time=10), OUT], [later, line])
    assert exited(result) == [10, 21]
    assert_measures(result, "Line", reneged=2)


def test_patience_from_an_earlier_visit_does_not_count():
    line, desk = impatient(sk.Cycle([50, 6, 50, 50])), sk.Process("Desk", time=4)
    result = run([arrive(0, 1), line, desk], routes={desk: sk.Cycle([line, line, OUT, OUT])})
    assert exited(result) == [12, 16]


def test_where_they_go_must_always_be_open():
    spare = sk.Process("Spare", time=1)
    with pytest.raises(sk.ModelError, match="always open"):
        run([arrive(0), sk.Queue("Line", patience=1, renege_to=spare), sk.Process("Desk", time=1), OUT], [spare, OUT])
