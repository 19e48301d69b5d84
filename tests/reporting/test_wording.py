"""Goals, measures, titles and rates in plain words, worked out by hand."""

import pandas as pd
import pytest
from matplotlib.figure import Figure

import simkit as sk
from simkit.analysis.measures import MEASURES, STOCK_MEASURES
from simkit.experiments.judging import judge
from simkit.terms import PHRASES
from tests.reporting.cases import line, said, shown, three_jobs, words

DASH = "\N{EN DASH}"


def told(goal, **options):
    """Three come at 0, of kinds a, a and b, and wait 0, 4 and 8."""
    experiment = sk.experiment(three_jobs(**options), 2, goals=goal, jobs=1)
    return judge(experiment.targets, *experiment.samples.values())[0].told()


def test_every_measure_has_a_phrase():
    assert {*MEASURES, *STOCK_MEASURES} <= PHRASES.keys()


@pytest.mark.parametrize(
    "goal, text",
    [
        (sk.Measure("Line").at_most("30s"), "Mean time in Line must be at most 30 s, but is 4 min."),
        (
            sk.Measure("System", "max_time").at_most(60),
            "Longest time in the system must be at most 1 h, and is 12 min.",
        ),
        (sk.Measure("Out", "entered").at_least(2.5), "Number entering Out must be at least 2.5, and is 3."),
        (
            sk.Measure("Line", "share_within", within=0.5, only={"kind": "a"}).at_least(0.8),
            "Share within 30 s at Line (kind: a) must be at least 80%, but is 50%.",
        ),
        (
            sk.Cost({"Desk": 100}, per=1, unit="£").at_most(1500),
            "Cost must be at most £1,500, but is £1,600.",
        ),
    ],
)
def test_a_goal_is_told_in_plain_words(goal, text):
    assert told(goal) == text


def test_the_worst_class_and_period_are_named_by_the_clock():
    goal = sk.Measure("Line").at_most(5, every="1h", by="kind", start="09:00")
    assert told(goal, duration="2h", start="09:00") == (
        "Mean time in Line must be at most 5 min in every hour for each kind from 09:00, "
        f"but is 8 min at worst, for b during 09:00{DASH}10:00."
    )


def test_the_chart_of_a_goal_by_class_shows_the_worst_class(tmp_path):
    sk.report(three_jobs(), tmp_path, replications=2, jobs=1, goals=sk.Measure("Line").at_most(5, every=8, by="kind"))
    assert pd.read_csv(tmp_path / "plots/goal-1.csv").iloc[0, 1] == 8


def test_bars_have_a_plain_title_and_one_unit():
    def compare(*names, **options):
        model = line(sk.Process("Quick", time=0.1), sk.Process("Slow", time=12), arrivals=once, duration=20)
        return sk.plot.compare(sk.run(model), *names, ax=Figure().add_subplot(), **options)

    once = sk.Arrivals("In", times=[0])
    assert compare("Out", measure="entered").get_title() == "Number entering Out"
    assert [each.get_text().split() for each in compare().texts] == [["0.10", "min"], ["12", "min"]]


def test_a_rate_over_days_says_that_closed_hours_count():
    mill = sk.Process("Mill", time=59, capacity=sk.Shift("08:00", "8h") + sk.Shift("20:00", "1h"))
    model = line(mill, arrivals=sk.Arrivals("In", times=[480] * 6), duration="2d", start="00:00")
    assert "6 finish in 48 h, which is 0.12 per hour round the clock" in said(model)["Overall"]


def test_changeovers_lead_the_page_where_only_a_scenario_has_them(tmp_path):
    def mill(changeover):
        jobs = sk.Arrivals("In", on_demand=True, attributes={"kind": sk.Cycle(["a", "b"])})
        return line(sk.Process("Mill", time=3, changeover=changeover), arrivals=jobs, duration=103)

    page = sk.report({"One": mill(None), "Two": mill(sk.Changeover("kind", 2))}, tmp_path, replications=2, jobs=1)
    assert "Time in changeovers at Mill" in words(page).partition("Overall")[0]
    assert "38.8%" in words(page).partition("Overall")[0]  # 20 of 2 minutes, in 103


def test_many_stocks_that_one_station_uses_are_one_box():
    stocks = {sk.Stock(f"Item {n}", initial=5): 1 for n in range(20)}
    model = line(sk.Process("Kit", time=1, consumes=stocks), arrivals=sk.Arrivals("In", times=[0]), duration=5)
    (scenario,) = shown(sk.run(model))
    assert [each.name for each in scenario.blueprint.stocks] == ["Item 0 and 19 more"]
    assert len(scenario.summary("stock").rows) == 20
