import csv
import html
import re

import openpyxl
import pandas as pd
import pytest

import simkit as sk
from simkit.publish import write_index
from simkit.reporting import defaults, wording
from tests.reporting.cases import bank, line, three_jobs


def words(page):
    """The text of a page, without its animation."""
    source = re.sub(r'srcdoc="[^"]*"|<style>.*?</style>', "", page.read_text(encoding="utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", source)).split())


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
    assert f"Mean wait at Line {again['mean']:.2f} min" in words(folder / "report.html")


def test_the_workbook_holds_every_csv_table(folder):
    sheets = pd.read_excel(folder / "report.xlsx", sheet_name=None)
    tables = {path.stem: pd.read_csv(path) for path in (folder / "tables").iterdir()}
    assert set(sheets) == {"About", *tables} >= {"system_intervals_by_type", "group_intervals", "headlines"}
    for name, table in tables.items():
        pd.testing.assert_frame_equal(sheets[name], table, check_dtype=False)


def test_every_chart_is_in_the_page_and_in_a_file(folder):
    plots = list((folder / "plots").iterdir())
    assert (folder / "report.html").read_text(encoding="utf-8").count('<img src="data:image/png') == len(plots) > 10
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in plots)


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
    assert "to 1.00 min" in text and "Not comparable" in text


def test_one_run_gives_its_own_table(tmp_path):
    page = sk.report(three_jobs(duration=12), tmp_path, replications=1, every=6, by=[])
    table = pd.read_csv(tmp_path / "tables/group_intervals.csv", index_col="name")
    assert table.loc["Line", "mean_count"].tolist() == pytest.approx([5 / 3, 1 / 3])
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


def test_rounding_never_claims_none_or_all():
    assert [wording.percent(share) for share in (0, 0.0002, 0.004, 0.5, 0.996, 0.9999, 1)] == (
        ["0%", "<0.1%", "0.4%", "50%", "99.6%", ">99.9%", "100%"]
    )
    assert [wording.count(value) for value in (0.033, 2.04, 3.46, 1234.5)] == ["0.033", "2", "3.5", "1,234"]
