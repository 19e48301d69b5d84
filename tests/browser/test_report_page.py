"""The report in a real browser, sent on by itself. `open_page` fails a test on any console error or request."""

import base64
import shutil

import pytest

import simkit as sk
from simkit.publish import write_index
from tests.browser import in_both_browsers
from tests.reporting.cases import bank

ODD = '</script><img src=x onerror="alert(1)"> & ' + "long" * 12

pytestmark = in_both_browsers


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    models = {"Base": bank(1, queue=ODD), ODD: bank(3, queue=ODD)}
    options = {"every": "10min", "within": 2, "goals": sk.Measure("Hall").at_most(15), "index": "../index.html"}
    sk.report(models, folder / "bank", replications=8, jobs=1, description=ODD, **options)
    write_index(folder)
    return folder


@pytest.fixture(scope="module")
def path(folder):
    return shutil.copy(folder / "bank/report.html", folder / "sent.html")


def test_the_first_screen_has_the_best_the_goals_and_the_trouble(open_page, path):
    page = open_page(path)
    assert page.eval_on_selector_all("#opening dt", "all => all.map(each => each.innerText)")[:4] == [
        *("Best", "Goal", "Bottleneck", "Worst period")
    ]
    assert page.inner_text("#opening dd").startswith(f"Only “{ODD}” meets the goal.")
    assert page.eval_on_selector("#scoreboard", "it => it.getBoundingClientRect().bottom") <= 800


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_fits_and_all_its_pictures_show(open_page, path, width):
    page = open_page(path, width=width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.images.length > 10 && [...document.images].every(each => each.naturalWidth > 0)")
    assert page.inner_text(".description") == ODD


def test_on_a_phone_the_diagram_is_drawn_narrow_and_not_shrunk(open_page, path):
    page = open_page(path, width=390)
    assert not page.is_visible(".diagram.wide")
    shown, drawn = page.eval_on_selector(".diagram.narrow img", "it => [it.width, Number(it.getAttribute('width'))]")
    assert 0.8 * drawn <= shown <= 390


def test_the_contents_lead_to_the_parts_of_the_page(open_page, path):
    page = open_page(path)
    script = "all => all.every(link => document.getElementById(link.hash.slice(1)))"
    assert page.eval_on_selector_all("a[href^='#']", script)
    page.click("nav a[href='#service']")
    assert 40 <= page.eval_on_selector("#service h2", "it => it.getBoundingClientRect().y") <= 120  # clear of the bar


def test_each_chart_links_to_its_numbers(open_page, path, folder):
    script = "all => all.map(each => each.querySelector('a')).map(link => [link.download, link.href])"
    links = open_page(path).eval_on_selector_all("figure", script)
    assert len(links) > 10
    for name, address in links:
        assert base64.b64decode(address.partition(",")[2]) == (folder / "bank/plots" / name).read_bytes()


def test_tables_unfold_and_the_animation_is_there(open_page, path):
    page = open_page(path)
    assert not page.is_visible("#group-1 .fold")
    page.click("#group-1 summary")
    assert page.is_visible("#group-1 .fold")
    assert page.inner_text("#group-1 .fold tbody th") == "09:00\N{EN DASH}09:10"
    assert "Play" in page.frames[1].inner_text("body")


def test_on_paper_nothing_is_folded_away_or_cut_off(open_page, path):
    page = open_page(path, width=688)  # A4, less the margins
    # Firefox cannot be told to show a page as printed, so the rules for paper and for screens change places.
    page.evaluate(
        """() => { for (const { media } of document.styleSheets[0].cssRules)
            if (media) media.mediaText = media.mediaText === "print" ? "all" : "not all" }"""
    )
    assert not page.is_visible("nav") and not page.is_visible("iframe") and page.is_visible(".print-only")
    assert page.eval_on_selector_all("table", "all => all.length > 8 && all.every(each => each.checkVisibility())")
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
    assert page.eval_on_selector_all(".scroll", "all => all.every(each => each.scrollHeight <= each.clientHeight + 1)")


def test_the_index_has_the_answer_warnings_intervals_and_date_and_each_report_links_back(open_page, folder):
    index, report = open_page(folder / "index.html"), open_page(folder / "bank/report.html")
    assert "meets the goal" in index.inner_text(".answer") and "missed by the base" in index.inner_text(".warning")
    assert index.inner_text(".tile .interval").startswith("95% interval: ")
    assert " Written 2" in index.inner_text(".entry .note")
    assert report.eval_on_selector("nav a", "it => it.href") == (folder / "index.html").as_uri()
