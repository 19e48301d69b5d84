"""The report in a real browser, sent on by itself. `open_page` fails a test on any console error or request."""

import shutil

import pytest

import simkit as sk
from tests.reporting.cases import bank

ODD = '</script><img src=x onerror="alert(1)"> & ' + "long" * 12


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    models = {"Base": bank(2, queue=ODD), ODD: bank(3, queue=ODD)}
    page = sk.report(models, folder / "bank", replications=3, every="10min", within=2, jobs=1, description=ODD)
    return shutil.copy(page, folder / "sent.html")


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_fits_and_all_its_pictures_show(open_page, path, width):
    page = open_page(path, width=width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("document.images.length > 10 && [...document.images].every(each => each.naturalWidth > 0)")
    assert page.inner_text(".description") == ODD


def test_every_link_leads_to_a_part_of_the_page(open_page, path):
    page = open_page(path)
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")
    page.click("nav >> text=Service level")
    assert 40 <= page.locator("#service h2").bounding_box()["y"] <= 120  # in view, and clear of the bar


def test_tables_unfold_and_the_animation_is_there(open_page, path):
    page = open_page(path)
    page.click("#group-1 summary >> nth=0")
    assert page.inner_text("#group-1 details tbody th >> nth=0") == "09:00\N{EN DASH}09:10"
    assert page.frame_locator("iframe").get_by_role("button", name="Play").first.is_visible()


def test_on_paper_nothing_is_cut_off(open_page, path):
    page = open_page(path, width=688)  # A4, less the margins
    page.emulate_media(media="print")
    assert not page.is_visible("nav") and not page.is_visible("iframe")
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(each => each.scrollHeight <= each.clientHeight + 1)"
    )
