"""Which scenario the report calls best, and what it says of each."""

import pandas as pd
import pytest

import simkit as sk
from simkit.reporting.report import headline, verdicts
from tests.reporting.cases import bank, line, plaza, shown, words


def compared(models, replications=3, **options):
    """The answer, and what is said of the last scenario, with its changes by label."""
    experiment = sk.experiment(models, replications, jobs=1, **options)
    scenarios = shown(experiment)
    figures = headline.headlines(scenarios)
    answer, _ = verdicts.best(scenarios, figures, verdicts.Goals(experiment.targets, scenarios))
    changes = {each.label: headline.Change(each, scenarios[-1], scenarios[0]) for each in figures}
    return answer.text.replace("\xa0", " "), verdicts.against_base([*changes.values()]).replace("\xa0", " "), changes


def desk(time=4, desks=1, patience=None, count=3, duration=60):
    """Some come at 0. Three wait 0, 4 and 8 for the usual desk."""
    queue = sk.Queue("Line", patience=patience, renege_to=patience and sk.Exit("Gone"))
    arrivals = sk.Arrivals("In", times=[0] * count)
    return line(queue, sk.Process("Desk", time=time, capacity=desks), arrivals=arrivals, duration=duration)


def test_the_best_is_named_with_its_gain_and_the_next_best():
    answer, *_ = compared({"Base": desk(), "Quicker": desk(3), "Three desks": desk(desks=3)})
    assert answer.startswith("“Three desks” is best. Mean time in the system falls by 50%, from 8 min to 4 min.")
    assert answer.endswith("Next is “Quicker” (Mean time in the system: 6 min against 4 min).")
    assert compared({"Base": desk(), "Slower": desk(5)})[0].startswith("The base is best. Next is “Slower”")


def test_the_gain_is_that_of_the_paired_runs_and_says_how_sure_it_is():
    models = {"Two": bank(2, drain=True), "Four": bank(4, drain=True)}
    answer, _, changes = compared(models, 20)
    expected = sk.experiment(models, 20, jobs=1).differences("Two").loc["Four", "system", "System", "mean_time"]
    assert list(changes["Mean time in the system"].difference) == pytest.approx(list(expected))
    assert f"(95% sure: {-expected['high']:.1f} to {-expected['low']:.1f} min less)" in answer


def test_being_quicker_by_losing_people_is_a_trade_off():
    answer, text, _ = compared({"Patient": desk(patience=10), "Hasty": desk(patience=1)})
    assert answer.startswith("The scenarios trade off. “Hasty” is best on mean time in the system (4 min)")
    assert answer.endswith("“Patient” is best on share lost (0%).")
    assert "Share lost rises by 66.7 points, from 0.0% to 66.7%." in text


def test_a_gain_too_small_to_matter_is_not_called_clear():
    answer, text, changes = compared({"Base": desk(), "A hair quicker": desk(3.99)})
    assert answer == "No scenario is clearly better than another by a size that matters."
    assert text == "Any difference is too small to matter."
    assert changes["Mean time in the system"].verdict == "Too small to matter"


def test_one_more_in_thousands_is_too_small_to_matter():
    def mill(time):
        return line(sk.Process("Mill", time=time), arrivals=sk.Arrivals("In", on_demand=True), duration=2000.5)

    change = compared({"Base": mill(1), "Other": mill(0.9995)}, 2)[2]["Number finished"]
    assert (change.after - change.before, change.verdict) == (1, "Too small to matter")


def test_a_change_of_demand_is_neither_better_nor_worse():
    answer, text, changes = compared({"Base": desk(), "Quicker": desk(3), "Quiet day": desk(count=2)})
    assert answer.startswith("“Quicker” is best.") and "Demand is different in “Quiet day”" in answer
    assert text.startswith("33% fewer arrive") and {each.tone for each in changes.values()} == {"plain"}


def test_a_twin_makes_no_difference_and_one_run_proves_nothing():
    assert compared({"A": bank(), "B": bank()})[1] == "It makes no difference."
    assert compared({"A": bank(1), "B": bank(4)}, 1)[0].startswith("One run cannot tell")


def test_a_difference_by_chance_is_not_clear():
    def shop(name):  # another name gives other random draws
        return line(sk.Process(name, time=sk.Exponential(mean=1)), arrivals=sk.Arrivals("In", gap=20), duration=400)

    assert (
        compared({"A": shop("Desk"), "B": shop("Counter")}, 10)[1] == "There is no clear difference: it may be chance."
    )


def test_a_family_is_compared_with_one_of_another_size():
    _, _, changes = compared({"Three": plaza(3), "One": plaza(1, rate=0.5)})
    alone = sk.experiment(plaza(1, rate=0.5), 3, jobs=1).summary().loc["Plaza", "component", "Lane 1", "mean_time"]
    assert changes["Mean wait at Tolls"].after == pytest.approx(alone["mean"])


COST = {"Cost": sk.Cost({"Desk": 30, "Line": 15}, per="1h", unit="£")}
OPTIONS = {"Base": desk(), "Two desks": desk(desks=2), "Three desks": desk(desks=3)}


@pytest.mark.parametrize(
    ("wait", "expected"),
    [
        (2, "“Two desks” is best of those that meet the goal."),
        (1, "Only “Three desks” meets the goal."),
        (-1, "No scenario is shown to meet the goal. The nearest is “Three desks”."),
    ],
)
def test_the_best_is_the_cheapest_that_meets_the_goals(wait, expected):
    goal = sk.Measure(lambda result: result.summary().loc["Line", "mean_time"]).at_most(wait)
    assert compared(OPTIONS, measures=COST, goals=goal)[0].startswith(expected)


def test_a_cheaper_scenario_that_is_too_close_to_call_is_not_passed_over_in_silence():
    models, wait = {"Two": bank(2, drain=True), "Nine": bank(9, drain=True)}, sk.Measure("Line")
    own = sk.experiment(models, 10, jobs=1).summary().loc["Two", "component", "Line", "mean_time"]["mean"]
    answer, *_ = compared(models, 10, goals=wait.at_most(own))
    assert answer.startswith("Only “Nine” is shown to meet the goal.")
    assert answer.endswith("“Two” is too close to call, and so not ranked: more replications may settle it.")


def test_goals_and_costs_lead_the_page_and_the_cost_is_broken_down(tmp_path):
    goal = sk.Measure("Line").at_most("2min", every="30min")
    text = words(sk.report(OPTIONS, tmp_path, replications=2, measures=COST, goals=goal, jobs=1))
    assert "Mean time in Line must be at most 2 min in every 30 min: missed" in text
    assert "missed by the base, with 4 min at worst, during the period 0\N{EN DASH}30 min." in text
    assert "Met by “Two desks” and “Three desks”." in text
    assert text.index("Goal:") < text.index(" Cost Mean time in the system") < text.index("Overall")
    assert "Scenario Total Desk Line Base £33 £30 £3 Two desks £61 £60 £1" in text
    assert pd.read_csv(tmp_path / "plots/cost-cost.csv").iloc[:, 1].tolist() == [30, 3]


def test_the_service_level_and_hang_ups_are_overall_and_by_line_for_each_scenario(tmp_path):
    def centre(agents):
        """Each line gets two calls at 0. One that is not answered at once hangs up."""
        model, gone, out = sk.Model("Centre", duration=20), sk.Exit("Hung up"), sk.Exit("Out")
        for name, count in (("Sales", agents), ("Support", 2)):
            queue, team = sk.Queue(f"{name} line", patience=1, renege_to=gone), sk.Process(name, time=5, capacity=count)
            model.connect(sk.Arrivals(f"{name} calls", times=[0, 0]), queue, team, out)
        return model

    text = words(sk.report({"One": centre(1), "Two": centre(2)}, tmp_path, replications=2, within="20s", jobs=1))
    assert "Overall, 75% wait no more than 20 s: 50% at Sales line and 100% at Support line." in text
    assert (
        "Scenario Within 20 s Mean wait Had to wait Gave up All queues One 75% 15 s 25% 25% Two 100% 0 s 0% 0%" in text
    )
    assert "Sales line One 50% 30 s 50% 50% Two 100%" in text


def test_the_page_says_from_when_a_goal_holds_and_shows_a_backlog_that_is_all_overdue(tmp_path):
    goal = sk.Measure("Line").at_most(5, start=10)
    text = words(sk.report(desk(count=30), tmp_path, replications=2, goals=goal, within=5, jobs=1))
    assert "from 10 min on" in text and "Still waiting, within 5 min" in text


def test_a_service_level_is_compared_though_somebody_is_still_waiting():
    # Of 50 who come at 0, one desk begins 7 within 6 and leaves 1 waiting. Two desks begin 14 within 6.
    models = {"Base": desk(1, count=50, duration=48.5), "Two": desk(1, desks=2, count=50, duration=48.5)}
    *_, changes = compared(models, within=6)
    (change,) = (each for label, each in changes.items() if "within" in label.lower())
    assert (change.before, change.after) == pytest.approx((7 / 50, 14 / 50))
    assert change.verdict == "Clearly higher"
