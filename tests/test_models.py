"""The shipped models run, account for everyone, and really use what they are there to show."""

import functools
import math
import runpy
from pathlib import Path

import pandas as pd
import pytest

import simkit as sk
from simkit.experiments.comparing import MANY_UNFINISHED

FOLDER = Path(__file__).parent.parent / "models"
NAMES = sorted(path.stem for path in FOLDER.glob("*.py"))


@functools.cache
def module(name):
    return runpy.run_path(str(FOLDER / f"{name}.py"))


@functools.cache
def result(name):
    return sk.run(module(name)["build"]())


def visits(name, component):
    table = result(name).visits
    return table[table["component"] == component].join(result(name).entities, on="entity")


@pytest.mark.parametrize("name", NAMES)
def test_every_scenario_runs_and_accounts_for_every_entity(name):
    assert module(name)["SCENARIOS"] and module(name)["__doc__"]
    for parameters in [{}, *module(name)["SCENARIOS"].values()]:
        model = module(name)["build"](**parameters)
        run = sk.run(model)
        system, entities = run.summary("system").loc["System"], run.entities
        assert system["left"] == (entities["exited"] >= model.warmup).sum() > 100
        assert system["remaining"] == entities["exit"].isna().sum() == run.summary()["remaining"].sum()
        assert not (model.drain and system["remaining"])


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"treatment_centre"}))  # that one is overloaded as published
def test_no_station_is_overloaded(name):
    assert not (sk.offered_load(module(name)["build"]())["at_least"] >= 1).any()


def test_the_border_crossing_follows_its_data_files():
    counts = pd.read_csv(FOLDER / "data" / "border_arrivals.csv")["travellers"]
    intervals = result("border_crossing").intervals("30min")
    assert list(intervals.loc["Travellers", "entered"][:48]) == list(counts)
    hours_open = intervals.loc["Booth 4", "capacity"][:48].sum() / 2
    assert hours_open == 3 + 4  # 07:00 to 10:00, and 15:00 to 19:00


def test_residency_and_speed_both_set_the_inspection_time():
    times = result("border_crossing").summary(by=["residency", "speed"]).loc["Booth 1", "mean_time"].unstack()
    assert (times["fast"] < times["slow"]).all() and (times.loc["citizen"] < times.loc["visitor"]).all()


def test_the_parking_lot_and_its_exit_queue():
    parked, checkouts = visits("border_crossing", "Lot"), visits("border_crossing", "Checkout")
    stays = (parked["ready"] - parked["entered"]).round(6)
    assert set(zip(parked["residency"], stays, strict=True)) == {
        ("citizen", 30),
        ("permanent resident", 50),
        ("visitor", 80),
    }
    assert (parked["left"] > parked["ready"]).sum() >= 10 and parked["slot"].max() < 12
    group = result("border_crossing").summary("group").loc["Parking Lot"]
    assert group["mean_time"] == pytest.approx(checkouts["left"].mean() - parked["entered"].mean())


def test_the_treatment_centre_gives_the_published_figures():
    published = {
        "Triage queue": (31.11, 0.54),
        "Registration queue": (103.76, 0.76),
        "Examination queue": (25.53, 0.28),
        "Non-trauma cubicle queue": (134.75, 0.82),
        "Trauma room queue": (154.39, 2.43),
        "Trauma cubicle queue": (17.51, 0.40),
    }
    runs = sk.experiment(module("treatment_centre")["build"](), 200, jobs=1).runs
    waits = runs[(runs["of"] == "component") & (runs["measure"] == "mean_time")].groupby("name")["value"]
    for name, (mean, error) in published.items():
        assert abs(waits.mean()[name] - mean) < 4 * math.hypot(error, waits.sem()[name])


def test_the_emergency_department():
    run = result("emergency_department")
    assert set(run.entities.query("exit == 'Left unseen'")["acuity"]) == {"minor"}
    waits = run.summary(by="acuity").loc["Waiting room", "mean_time"]
    assert waits["critical"] < waits["urgent"] < waits["minor"]
    summary, resources = run.summary(), run.summary("resource")
    assert resources.loc["Doctors", "mean_count"] == pytest.approx(
        summary["mean_count"][["Assessment", "Review"]].sum()
    )
    assert resources.loc["Beds", "mean_count"] == pytest.approx(run.summary("group").loc["In a bed", "mean_count"])


def test_the_call_centre():
    run = result("call_centre")
    on_hold = run.summary("group", within=module("call_centre")["REPORT"]["within"]).loc["On hold"]
    assert on_hold["reneged"] > 0 and 0.6 < on_hold["share_within"] < 0.9
    assert set(visits("call_centre", "Cross-trained agents")["skill"]) == {"sales", "support"}
    overflowed = visits("call_centre", "Cross-trained agents")
    assert on_hold["overflowed"] == len(overflowed) and (overflowed["entered"] - overflowed["created"] > 0.166).all()
    assert set(visits("call_centre", "Sales agents")["skill"]) == {"sales"}
    assert list(run.intervals("30min").loc["Sales agents", "capacity"][:20]) == module("call_centre")["SALES"]


def test_the_call_centre_meets_the_half_hourly_goal_only_with_the_roster():
    centre = module("call_centre")
    models = {"Today": centre["build"](), "Rostered": centre["build"](**centre["SCENARIOS"]["Rostered"])}
    verdicts = sk.experiment(models, 30, goals=centre["EVERY_HALF_HOUR"]).goals["verdict"].droplevel("goal")
    assert verdicts["Today"] == "missed" != verdicts["Rostered"]


def test_the_call_centre_has_scenarios_that_its_report_can_call():
    centre = module("call_centre")
    models = {label: centre["build"](**own) for label, own in ({"Base": {}} | centre["SCENARIOS"]).items()}
    assert set(sk.experiment(models, 30, goals=centre["GOALS"], jobs=1).goals["verdict"]) == {"met", "missed"}


def test_a_second_product_takes_a_changeover_for_each_lot():
    welder = sk.run(module("production_line")["build"](lot=40)).summary().loc["Welder"]
    assert welder["setup"] * 48 * 60 == pytest.approx(12 * welder["left"] / 40, abs=12)


def test_the_production_line():
    run = result("production_line")
    summary = run.summary()
    assert summary.loc["Cutter", "blocked"] > 0 and summary.loc["Welder", "down"] > 0
    assert visits("production_line", "Inspection")["entity"].duplicated().any()
    assert summary.loc["Oven", "max_count"] == 8
    assert run.summary("system").loc["System", "max_count"] == 20


def test_each_job_follows_its_own_itinerary():
    run, routes = result("job_shop"), module("job_shop")["ROUTES"]
    finished = run.entities.dropna(subset="exit")
    at_machines = run.visits[run.visits["component"].isin(module("job_shop")["MINUTES"])]
    taken = at_machines["component"].astype(str).groupby(at_machines["entity"]).agg(list)
    assert list(taken[finished.index]) == [routes[kind] for kind in finished["type"]]


def test_the_wards_start_full_and_overflow_only_after_four_hours():
    run = result("wards")
    wards = run.summary().loc[["Medical", "Surgical", "Elderly care"]]
    assert list(wards["initial"]) == list(wards["capacity"]) == list(wards["max_count"]) == [48, 24, 24]
    admitted = pd.concat(visits("wards", ward).query("created >= 0") for ward in wards.index)
    outliers = admitted[admitted["component"].astype(str) != admitted["specialty"].astype(str)]
    assert (outliers["entered"] - outliers["created"] >= 4 - 1e-6).all()
    assert run.summary().loc["Waiting for a bed", "overflowed"] == len(outliers) > 0


def test_the_wards_run_long_enough_for_their_times_to_be_compared():
    system = result("wards").summary("system").loc["System"]
    assert system["remaining"] / (system["left"] + system["remaining"]) < MANY_UNFINISHED


def test_the_waiting_list_is_seen_on_wednesdays_and_counts_the_time_already_waited():
    run, seen = result("waiting_list"), visits("waiting_list", "Clinic")
    assert run.summary().loc["Waiting list", "initial"] == 1200
    assert set((seen["entered"] * 168 % 168).round(3)) == {2 * 24 + 9}
    assert len(seen) == 61 * (104 - len(module("waiting_list")["CLOSED"]))
    first_clinic = seen[(seen["entered"] < 1) & (seen["urgency"] == "routine")]
    assert (first_clinic["time"] > 18).all()


def test_the_assembly_line_counts_pumps_and_not_parts():
    summary, system = result("assembly_line").summary(), result("assembly_line").summary("system").loc["System"]
    started, mill = summary.loc["Assembly", "entered"], summary.loc["Mill"]
    assert (summary.loc["Shafts", "used"], summary.loc["Bearings", "used"]) == (started, 2 * started)
    assert (system["finished"], system["lost"]) == (summary.loc["Shipped", "entered"], summary.loc["Scrap", "entered"])
    assert (mill[["setup", "no_staff", "down", "maintenance"]] > 0).all()
    assert mill["oee"] < mill["utilization"] - mill["setup"]


def test_the_warehouse_accounts_for_its_stock_and_its_trips():
    run, picked = result("warehouse"), visits("warehouse", "Pickers").query("entered >= 240")
    stock = run.summary("stock").loc["Cartons"]
    assert stock["left"] == picked["cartons"].astype(int).sum() and stock["entered"] % 700 == 0
    assert stock["remaining"] == stock["initial"] + stock["entered"] - stock["left"]
    drives = visits("warehouse", "Drive to door").dropna(subset="left")
    times = set(zip(drives["door"], (drives["left"] - drives["entered"]).round(6), strict=True))
    assert times == {("North door", 1.7), ("South door", 2.7)}
    assert run.summary().loc["Belt", "max_count"] == 8 and run.summary("resource").loc["Vehicles", "travelling"] > 0.2
