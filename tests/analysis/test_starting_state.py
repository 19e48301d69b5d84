import pandas as pd
import pytest

import simkit as sk
from tests.analysis.shops import assert_row


def backlog(initial, duration=20):
    model = sk.Model("Clinic", duration=duration)
    model.connect(sk.Queue("List", initial=initial), sk.Process("Desk", time=5), sk.Exit("Out"))
    return sk.run(model)


def test_time_already_spent_is_part_of_the_stay():
    result = backlog(pd.DataFrame({"elapsed": [30, 10]}))
    assert_row(result.summary().loc["List"], initial=2, entered=0, left=2, mean_time=22.5, mean_count=5 / 20)
    assert_row(result.summary("system").loc["System"], initial=2, entered=0, max_time=35)
    assert result.entities[["created", "time", "warmup"]].to_numpy().tolist() == [[-30, 35, False], [-10, 20, False]]
    assert result.measure(within=20, whole=True)["share_within"][0, 0] == 0.5
    assert result.trace()["message"][0] == "Entity 0 starts in List"


def test_those_still_waiting_have_their_full_age():
    row = backlog(pd.DataFrame({"elapsed": [30, 10, 2]}), 4).summary(within=10).loc["List"]
    assert_row(row, remaining=2, oldest=14, share_waiting_within=0.5)


def test_one_who_moves_on_at_once_was_there_at_the_start():
    table = backlog(1).summary()
    assert_row(table.loc["List"], initial=1, entered=0, left=1, max_count=0)
    assert_row(table.loc["Desk"], initial=0, entered=1)


def test_a_backlog_was_ready_when_it_entered_which_is_before_any_interval():
    """Two have waited 7, and are served at 0 and 4. One more comes at 1, and is served at 8."""
    model, line = sk.Model("List", duration=20), sk.Queue("Line", initial=sk.Initial(2, {"elapsed": 7}))
    model.connect(sk.Arrivals("In", times=[1]), line, sk.Process("Desk", time=4), sk.Exit("Out"))
    result = sk.run(model)
    visits = result.visits.query("component == 'Line'")
    assert visits["ready"].tolist() == visits["entered"].tolist() == [-7, -7, 1]
    assert result.summary().loc["Line", "mean_time"] == pytest.approx((7 + 11 + 7) / 3)
    assert result.summary(when="entered").loc["Line", ["entered", "mean_time"]].tolist() == [1, 7]
