import csv

import openpyxl
import pandas as pd
import pytest

import simkit as sk
from simkit import wording
from simkit.experiments.confidence import Estimate
from simkit.publish import write_index
from simkit.reporting import defaults
from simkit.reporting.report.grids import cell
from tests.reporting.cases import bank, line, plaza, three_jobs, words


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports") / "bank #1"
    sk.report(
        {"Base": bank(2), "Four tellers": bank(4)},
        folder,
        replications=8,
        seed=5,
        within="2min",
        jobs=1,
        parameters={"Base": {"tellers": 2, "rate": 20}, "Four tellers": {"tellers": 4, "rate": 20}},
        description="Would more tellers help?",
    )
    return folder


def test_the_page_says_what_was_run_and_what_changed(folder):
    text = words(folder / "report.html")
    for expected in (
        "Would more tellers help?",
        "8 simulated runs of 2 h from 09:00",
        "Changed: tellers = 4 (base: 2).",
        "Clearly lower",
        "wait no more than 2 min",
        "Table by period and type",
        "Seed 5",
        f"simkit {sk.__version__}",
    ):
        assert expected in text


def test_the_saved_results_are_the_experiment_and_agree_with_the_tables(folder):
    saved = sk.load(folder / "results.parquet")
    assert (saved.seed, saved.by, saved.parameters["Four tellers"]["tellers"]) == (5, ("kind",), 4)
    again = sk.experiment(bank(2), 8, seed=5, jobs=1).summary().loc["Bank", "component", "Line", "mean_time"]
    row = pd.read_csv(folder / "tables/component_summary.csv", index_col=["scenario", "name"]).loc["Base", "Line"]
    assert list(row[["mean_time", "mean_time_low", "mean_time_high"]]) == pytest.approx(list(again)[:3])
    assert f"a mean wait of {again['mean']:.2f} min" in words(folder / "report.html")


def test_the_workbook_holds_every_csv_table(folder):
    sheets = pd.read_excel(folder / "report.xlsx", sheet_name=None)
    tables = {path.stem: pd.read_csv(path) for path in (folder / "tables").iterdir()}
    assert {name for name in sheets if not name.startswith("chart ")} == {"About", *tables}
    assert set(tables) >= {"system_intervals_by_type", "group_intervals", "headlines"}
    for name, table in tables.items():
        pd.testing.assert_frame_equal(sheets[name], table, check_dtype=False)


def test_every_chart_is_in_the_page_and_in_a_file(folder):
    plots = list((folder / "plots").glob("*.png"))
    assert (folder / "report.html").read_text(encoding="utf-8").count('<img src="data:image/png') == len(plots) > 10
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in plots)


def test_each_chart_has_the_numbers_that_it_shows(tmp_path):
    sk.report(sk.run(three_jobs(duration=18)), tmp_path, every=6, by=[])
    charts = {path.stem for path in (tmp_path / "plots").glob("*.png")} - {"diagram", "diagram-narrow"}
    assert charts == {path.stem for path in (tmp_path / "plots").glob("*.csv")}
    sheets = {name.split(" ", 2)[-1]: each for name, each in pd.read_excel(tmp_path / "report.xlsx", None).items()}
    for table in (pd.read_csv(tmp_path / "plots/system-throughput.csv"), sheets["system-throughput"]):
        assert table["Number per hour: Entered"].tolist() == [30, 0, 0]
    spread = sheets["system-histogram"].set_index("From (min)")["Finished stays: System"]
    assert spread.sum() == 3 and spread.index[spread > 0].tolist() == [0, 5, 10]


def test_the_sheets_have_units_and_a_key(folder):
    book = openpyxl.load_workbook(folder / "report.xlsx")
    looks = {head.value: cell.number_format for head, cell in zip(*book["group_summary"][1:2], strict=True)}
    assert looks["mean_time_low"].endswith('"min"') and looks["utilization"] == "0.0%"
    key = {column: unit for column, unit, _ in book["key"].values}
    assert (key["mean_time"], key["utilization"], key["left"]) == ("min", "share, from 0 to 1", "count")
    assert {each.removesuffix("_low").removesuffix("_high") for each in looks} <= {"scenario", "name", *key}


def test_a_run_of_days_has_every_queue_and_load_by_type_and_by_hour(tmp_path):
    # Each day, two come at 09:00. The second waits half an hour for the desk, and then the first for the nurse.
    nurse = sk.Resource("Nurse", capacity=sk.Schedule({"00:00": 0, "10:00": 1}))
    times = [f"Day {day} 09:00" for day in (1, 2, 3)]
    arrivals = sk.Arrivals("In", times=times, at_once=2, attributes={"kind": sk.Cycle(["a", "b"])})
    steps = (
        sk.Queue("Line"),
        sk.Process("Desk", time=30),
        sk.Queue("Seats"),
        sk.Process("Care", time=15, needs=nurse, capacity=1),
    )
    page = sk.report(line(*steps, arrivals=arrivals, duration="3d", start="00:00"), tmp_path, replications=2, jobs=1)

    def hourly(name):
        return pd.read_csv(tmp_path / f"plots/{name}-by-hour-of-the-day.csv", index_col="Hour").rename(lambda x: x[:2])

    assert hourly("mean-wait").loc["09", ["Wait: Line (min)", "Wait: Seats (min)"]].tolist() == [15, 30]
    assert hourly("load-of-stations")["Share of open time busy: Desk (%)"].loc["08":"10"].tolist() == [0, 100, 0]
    assert hourly("load-of-resources")["Share of open time busy: Nurse (%)"].loc["10":"11"].tolist() == [50, 0]
    assert (tmp_path / "plots/load-of-stations-by-period.png").exists()
    assert (
        "Seats 6 100% 22.5 min" in words(page) and "a 3 100% 30 min" in words(page) and "b 3 100% 15 min" in words(page)
    )


def test_many_lanes_are_shown_as_one_and_add_little(tmp_path):
    sizes = []
    for lanes in (15, 60):
        text = words(sk.report(plaza(lanes, duration=30), tmp_path, replications=2, jobs=1))
        assert f"Lane 1\N{EN DASH}{lanes}" in text and "Lane 7" not in text
        assert "Lane 7" in set(pd.read_csv(tmp_path / "tables/component_summary.csv")["name"])
        sizes.append(sum(map(len, files(tmp_path).values())))
    assert sizes[1] < 1.5 * sizes[0]


def test_a_failed_run_leaves_the_report_as_it_was(folder):
    before = files(folder)
    broken = line(sk.Process("Desk", time=lambda entity, sim: -1), arrivals=sk.Arrivals("In", gap=1), duration=5)
    with pytest.raises(sk.RunError, match=r"(?s)^Scenario 'Broken', replication 0: .*seed=3, replication=0"):
        sk.report({"Broken": broken, "Bank": bank()}, folder, seed=3)
    assert files(folder) == before


def test_a_loaded_experiment_gives_a_report_without_an_animation(folder, tmp_path):
    page = sk.report(sk.load(folder / "results.parquet"), tmp_path)
    assert "Changed: tellers = 4 (base: 2)." in words(page)
    assert "Watch one run" in words(folder / "report.html") and "Watch one run" not in words(page)


def test_an_experiment_without_intervals_shows_those_of_one_run(tmp_path):
    text = words(sk.report(sk.experiment(bank(), 3, jobs=1), tmp_path))
    assert "3 simulated runs" in text and "tables by period show one run" in text


def test_scenarios_may_have_other_components_and_attributes(tmp_path):
    kiosk = line(sk.Process("Kiosk", time=1), arrivals=sk.Arrivals("In", gap=3), duration="2h")
    text = words(sk.report({"Bank": bank(), "Kiosk": kiosk}, tmp_path, replications=3, jobs=1))
    assert "min 1.00 min" in text and "Not comparable" in text


def test_one_run_gives_its_own_table(tmp_path):
    page = sk.report(three_jobs(duration=12), tmp_path, replications=1, every=6, by=[])
    table = pd.read_csv(tmp_path / "tables/group_intervals.csv", index_col="name")
    assert table.loc["Line", "mean_count"].tolist() == pytest.approx([5 / 3, 1 / 3], rel=1e-4)
    assert "These figures come from one run" in words(page)
    assert isinstance(sk.load(tmp_path / "results.parquet"), sk.Result)


@pytest.mark.parametrize(("until", "said"), [(7, "stopped after 7 min"), (None, "continued until empty")])
def test_a_snapshot_of_a_drained_run_does_not_claim_to_be_empty(until, said, tmp_path):
    simulation = sk.Simulation(three_jobs(duration=5, drain=True))
    simulation.run(until)
    assert f"One simulated run of 5 min, {said}." in words(sk.report(simulation.result(), tmp_path, by=[]))


def test_a_run_in_which_nobody_arrives(tmp_path):
    model = line(sk.Process("Desk", time=1), arrivals=sk.Arrivals("In", gap=50), duration=10)
    text = words(sk.report(model, tmp_path, replications=2, jobs=1))
    assert "Nobody arrives" in text and "nan" not in text.split()


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    name, kinds = "=1+1 <b>$x^$/../", ["@SUM(A1)", "-2+3", -4]
    arrivals = sk.Arrivals("In", gap=1, attributes={"+kind": sk.Cycle(kinds)})
    model = line(sk.Process(name, time=0.5), arrivals=arrivals, duration=12, name="<i>{{ 1 + 1 }}")
    page = sk.report(sk.run(model), tmp_path / "out")
    assert name in words(page) and "<i>{{ 1 + 1 }}" in words(page)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    with (tmp_path / "out/tables/group_summary_by_type.csv").open(encoding="utf-8-sig", newline="") as file:
        head, *rows = csv.reader(file)
    assert head[:2] == ["name", "'+kind"]
    assert {tuple(row[:2]) for row in rows} == {(f"'{name}", kind) for kind in ("'@SUM(A1)", "'-2+3", "-4")}
    book = openpyxl.load_workbook(tmp_path / "out/report.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert {row[:2] for row in book["group_summary_by_type"].values} == {("name", "+kind"), *((name, k) for k in kinds)}


def test_the_index_links_to_each_report_and_keeps_the_users_own_index(folder):
    (folder.parent / "index.html").write_text("mine")
    with pytest.warns(UserWarning, match="kept as"):
        write_index(folder.parent)
    index = write_index(folder.parent)
    assert 'href="bank%20%231/report.html">Bank<' in index.read_text(encoding="utf-8")
    assert [path.read_text() for path in folder.parent.glob("index.yours*")] == ["mine"]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (bank, {}, "Call the function"),
        ({}, {}, "takes a Model"),
        (None, {"replications": 5}, "replications= is for a model"),
        (None, {"parameters": {"tellers": 2}}, "a dict for each scenario"),
        (None, {"by": 5}, "not an attribute"),
        (None, {"by": "colour"}, "colour"),
    ],
)
def test_a_wrong_request_is_refused_and_writes_nothing(source, options, message, tmp_path):
    with pytest.raises(sk.ModelError, match=message):
        sk.report(sk.run(bank()) if source is None else source, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_the_default_split_takes_types_and_leaves_measurements():
    attributes = {
        "weight": sk.Uniform(0, 1),
        "size": sk.Cycle(["S", "M", "L"]),
        "same": 1,
        "shop": sk.Cycle(list("abcde")),
        "urgent": sk.Cycle([True, False]),
    }
    model = line(sk.Process("Desk", time=0.5), arrivals=sk.Arrivals("In", gap=1, attributes=attributes), duration=60)
    assert defaults.split(sk.run(model)) == ("size", "urgent")


@pytest.mark.parametrize(
    ("options", "every"),
    [({"duration": "24h", "start": "00:00"}, 30), ({"duration": "8h"}, 10), ({"duration": 10_000}, 200)],
)
def test_the_default_interval_is_round(options, every):
    result = sk.run(three_jobs(**options))
    assert defaults.interval(result.blueprint, result.end) == every


@pytest.mark.parametrize(
    ("unit", "figures", "expected"),
    [
        ("min", (0.14, 0.12, 0.16), "8.4 s <small>7.2 to 9.6</small>"),
        ("min", (2, 2, 2), "2 min"),
        ("min", (600, 540, 660), "10.0 h <small>9.0 to 11.0</small>"),
        ("%", (0.875, 0.579, 1), "88% <small>58 to 100%</small>"),
        ("£", (1250.4, 1200, 1300.8), "£1,250 <small>1,200 to 1,301</small>"),
    ],
)
def test_a_figure_has_a_unit_and_digits_that_suit_it(unit, figures, expected):
    assert cell(Estimate(*figures, 30), unit, three_jobs().blueprint.clock).replace("\xa0", " ") == expected


def test_lengths_and_types_are_in_plain_words():
    clock = three_jobs(time_unit="d").blueprint.clock
    assert wording.length(clock.length("18w"), clock) == "18\xa0weeks"
    assert wording.entity_type([None, 3, "fast"], ["acuity", "size", "speed"]) == "no acuity, size 3, fast"


def test_a_place_that_is_kept_is_explained(tmp_path):
    steps = sk.Queue("Line"), sk.Path("Walk", time=1), sk.Process("Desk", time=1)
    text = words(sk.report(sk.run(line(*steps, arrivals=sk.Arrivals("In", gap=4), duration=40)), tmp_path))
    assert "Kept for next. The share of open time kept free for someone who is on the way to it." in text


def test_rounding_never_claims_none_or_all():
    assert [wording.percent(share) for share in (0, 0.0002, 0.004, 0.5, 0.996, 0.9999, 1)] == (
        ["0%", "<0.1%", "0.4%", "50%", "99.6%", ">99.9%", "100%"]
    )
    assert [wording.count(value) for value in (0.033, 2.04, 3.46, 1234.5)] == ["0.033", "2", "3.5", "1,234"]
