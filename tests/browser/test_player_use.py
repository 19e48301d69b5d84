"""The player as people use it: asking why, following an entity, by keyboard, and on a phone."""

import re

import pandas as pd
import pytest

import simkit as sk
from tests.browser import in_both_browsers
from tests.browser.player import SHIPPED, Player, chain, shipped

pytestmark = in_both_browsers


def desk(**options):
    return sk.Process("Desk", **{"time": 10} | options)


def crowd(size=40):
    arrivals = pd.DataFrame({"time": 0, "kind": ["a", "b"] * (size // 2), "size": ["L"] * (size - 1) + ["S"]})
    steps = [sk.Process(f"Step {number}", time=1) for number in range(1, 7)]
    return chain(sk.Queue("Line"), *steps, times=arrivals, duration=60)


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        (lambda: [desk()], "full"),
        (lambda: [desk(failures=sk.Failures(after=4, repair=2))], "broken"),
        (lambda: [desk(time=1), sk.Process("Next", time=20)], "blocked"),
        (lambda: [sk.Path("Road", time=8), desk()], "reserved"),
        (lambda: [desk(capacity=sk.Schedule({0: 1, 4: 0, 8: 1}))], "off shift"),
        (lambda: [desk(capacity=sk.Schedule({0: 1, 4: 0, 8: 1}), at_closing="pause")], "off shift"),
        (lambda: [desk(time=sk.Cycle([1, 2, 9]), capacity=2), sk.Process("Next", time=20)], "1 working, 1 blocked"),
        (
            lambda: [desk(time=1, capacity=1, needs=sk.Resource("Staff", capacity=sk.Schedule({0: 1, 4: 0})))],
            "Staff off shift",
        ),
        (lambda: [desk(capacity=5, needs={sk.Resource("Staff", capacity=3): 2})], "needs 2 Staff, 2 of 3 in use"),
    ],
)
@pytest.mark.parametrize("start", [0, 4.5])
def test_a_closed_box_says_why(watch, steps, reason, start):
    player = watch(chain(sk.Queue("Line"), *steps(), times=[0, 0, 0]), start=start)
    player.scrub(5)
    assert player.why("Desk") == f"Process · Closed: {reason}"


def test_a_path_names_the_box_ahead_that_closes_it(watch):
    player = watch(chain(sk.Path("Road", time=1), desk(failures=sk.Failures(after=2, repair=9)), times=[0]), start=5)
    assert player.why("Road") == "Path · Closed ahead, at Desk: broken"


@pytest.mark.parametrize("width", [1280, 390])
def test_a_chosen_dot_stays_marked_and_in_sight(watch, width):
    player = watch(crowd(), width=width)
    player.scrub(0.5)
    player.page.click("#messages [data-entity='30']")  # one of the "+N"
    for _ in range(4):
        player.page.eval_on_selector("#zoom-in", "it => it.click()")
    for time in [0.5, 10.5, 25.5, 30.5, 31.5, 32.5, 33.5, 34.5, 35.5]:
        player.scrub(time)
        assert player.each(".dot.selected", "it.dataset.entity") == ["30"]
        dot = player.box(".dot.selected")
        assert overlap(dot, player.box("#stage")) and not overlap(dot, player.box("#inspector"))
    player.page.click("#close")
    assert player.each(".dot.selected", "it.dataset.entity") == ["30"]
    assert player.page.inner_text("#followed") == "Entity 30: in Step 6"
    player.page.click("#unfollow")
    assert player.each(".dot.selected", "1") == []


def test_the_card_can_be_dragged(watch):
    player = watch(crowd(), start=0.5)
    player.page.click("#stage .dot[data-entity='0']")
    before, (x, y) = player.box("#inspector"), player.middle("#grip")
    mouse = player.page.mouse
    mouse.move(x, y), mouse.down(), mouse.move(x + 200, y + 30), mouse.up()
    after = player.box("#inspector")
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((200, 30), abs=2)


def test_every_step_has_a_message(watch):
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 1, 8: 3}))
    player = watch(chain(desk(time=1, capacity=sk.Schedule({0: 1, 4: 0, 6: 2}), needs=staff), times=[1]))
    player.scrub(3)
    told = []
    for _ in range(4):
        player.page.keyboard.press("ArrowRight")
        told.append((player.time, player.messages[-1]))
    assert told == [
        (4, "Desk goes off shift"),
        (6, "Desk comes on shift, with a capacity of 2"),
        (8, "The capacity of Staff goes from 1 to 3"),
        (30, "The run ends"),
    ]


def test_a_step_forward_and_back_gives_the_same_picture(watch):
    hall = sk.Process("Hall", time=sk.Cycle([9, 2, 5, 1]), capacity=3)
    player = watch(chain(sk.Queue("Line"), hall, sk.Path("Road", time=6), times=range(12)))
    player.scrub(7.3)
    pictures = []
    for _ in range(12):
        pictures.append(player.picture())
        player.page.keyboard.press("ArrowRight")
    for picture in reversed(pictures):
        player.page.keyboard.press("ArrowLeft")
        assert player.picture() == picture


DRAWN = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def test_a_message_can_be_clicked_while_playing(watch):
    player = watch(shipped("call_centre"), start=shipped("call_centre").end / 2)
    page = player.page
    page.click("#play")
    page.wait_for_function("() => document.querySelectorAll('#messages [data-entity]').length > 10")
    page.eval_on_selector("#messages", "it => it.scrollIntoView({ block: 'center' })")
    # Lines differ in height, so where one is can be known only once they hold still.
    page.mouse.move(*player.middle("#messages"))
    page.wait_for_selector("#held")
    for line in (1, 3):
        page.mouse.move(*player.middle(selector := f"#messages li:nth-child({line})"))
        entity = page.eval_on_selector(selector, "it => it.dataset.entity")
        page.mouse.down()
        page.evaluate("new Promise(done => setTimeout(done, 250))")
        page.mouse.up()
        page.evaluate(DRAWN)
        assert page.inner_text("#inspected h3") == f"Entity {entity}"
        page.keyboard.press("Escape")
        page.evaluate(DRAWN)
    assert page.inner_text("#play") == "Pause"


def test_an_open_card_follows_the_colouring(watch):
    player = watch(crowd(), start=0.5, color_by="kind")
    player.page.click("#stage .dot[data-entity='1']")
    colours = []
    for _ in range(2):
        colours += player.each("#inspected .swatch", "getComputedStyle(it).backgroundColor")
        assert player.each(".selected .body", "getComputedStyle(it).fill") == colours[-1:]
        player.page.focus("#color-by")
        player.page.keyboard.press("ArrowDown")
    assert colours[0] != colours[1]


def test_boxes_dots_and_messages_are_reached_by_keyboard(watch):
    player = watch(chain(sk.Queue("Line"), desk(), times=[0, 0]))
    player.scrub(1)
    press, opened = player.page.keyboard.press, []
    for wanted in ("boxes", "dots", "messages"):
        for _ in range(20):
            if player.page.evaluate("document.activeElement.id") != wanted:
                press("Tab")
        press("ArrowDown"), press("ArrowDown"), press("ArrowDown"), press("ArrowUp"), press("Enter")
        opened.append(player.page.inner_text("#inspected h3"))
    assert opened == ["Line", "Entity 1", "Entity 1"]
    press("ArrowRight")  # the list is drawn again
    assert player.page.evaluate("document.activeElement.closest('ol').id") == "messages"


def test_a_focused_control_keeps_its_keys(watch):
    player = watch(shipped("border_crossing"))
    player.scrub(600)
    for control in ("#color-by", "#speed"):
        player.page.focus(control)
        for key in ("r", "Home", "End", "ArrowLeft"):
            player.page.keyboard.press(key)
    assert player.time == pytest.approx(600)
    player.page.focus("#zoom-in")
    player.page.keyboard.press("Space")
    assert player.page.inner_text("#play") == "Play"


def test_a_swipe_pans_and_is_no_tap(watch):
    player = watch(shipped("border_crossing"), width=390, start="09:00")
    x, y = player.middle("#boxes [aria-label^='Lane 1']")
    player.touch([(x, y - 20 * step) for step in range(8)])
    assert not player.page.is_visible("#inspector")
    if hasattr(player.page, "context"):  # Firefox does not scroll for the touches that WebDriver makes up
        player.page.wait_for_function("() => document.getElementById('stage').scrollTop > 50")
    assert player.box("#play")["top"] >= 0 and player.box("#stage")["bottom"] <= 800
    player.page.evaluate("scrollTo(0, 1000)")
    assert 0 <= player.box("#play")["top"] < 50


def test_a_tap_opens_a_card(watch):
    player = watch(crowd(), width=390, start=0.5)
    player.touch([player.middle("#stage .dot[data-entity='0']")])
    assert player.page.inner_text("#inspected h3") == "Entity 0"


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("name", SHIPPED)
def test_nothing_is_cut_off_or_too_small(watch, name, width):
    player = watch(shipped(name), width=width, start=shipped(name).end / 2)
    whole = "html, .panel, .panel h3, .panel dd" + ", #stage" * (width > 500)
    assert set(player.each(whole, "it.scrollWidth <= it.clientWidth")) == {True}
    fits = "it.getBBox().width <= it.parentNode.querySelector('.card').getBBox().width"
    assert set(player.each(".name, .foot", fits)) == {True}
    assert min(player.each(".name", "13 * it.getScreenCTM().a")) > (9.5 if width > 500 else 11)


def test_the_links_of_the_job_shop_say_who_takes_them(watch):
    player = watch(shipped("job_shop"))
    assert set(player.each(".link-text", "it.textContent")) == {
        "shaft",
        "gear",
        "housing",
        "shaft, gear",
        "shaft, housing",
    }
    player.why("Lathe")
    assert player.each(".ways li", "it.textContent") == ["To Grinder queue: shaft", "To Mill queue: gear"]


def test_the_key_has_every_mark(watch):
    gone = sk.Exit("Gone")
    line = sk.Queue("Line", patience=1, renege_to=gone)
    player = watch(chain(line, sk.Path("Road", time=1), desk(failures=sk.Failures(3, 2)), times=[0, 0]), start=1.5)
    assert player.each("#marks li", "it.lastChild.textContent") == [
        "working", "ready to leave", "broken down", "more than are drawn", "free place", "reserved", "open", "closed",
        "gives up waiting",
    ]  # fmt: skip
    assert player.each(".link-text", "it.textContent") == ["gives up"]


@pytest.mark.parametrize("width", [1280, 390])
def test_the_zoom_buttons_stay_put(watch, width):
    player = watch(shipped("bank"), width=width)
    place, size = player.box("#zoom-in"), player.box("#stage > svg")["width"]
    for button in ["#zoom-in"] * 5 + ["#zoom-out"] * 4:
        player.page.click(button)
        assert player.box("#zoom-in") == place
    assert player.box("#stage > svg")["width"] == pytest.approx(1.25 * size, abs=2)


def test_a_long_run_with_no_start_is_told_in_days_and_hours(watch):
    player = watch(chain(desk(time=3000), times=[0], duration="30d"))
    player.scrub(9000)
    assert (player.page.inner_text("#clock"), player.page.inner_text("#to")) == ("6 d 06:00:00", "30 d")
    assert player.field("stay")["Desk"] == "2.08 d"


@pytest.mark.parametrize("dropped", [None, "iframe", "iframe|style"])
def test_a_notebook_that_is_not_trusted_says_why_there_is_no_player(open_page, tmp_path, dropped):
    output = sk.animate(sk.run(crowd(2)))._repr_html_()
    (tmp_path / "notebook.html").write_text(re.sub(rf"(?s)<({dropped})\b.*?</\1>", "", output), "utf-8")
    page = open_page(tmp_path / "notebook.html")
    assert ("is not trusted" in page.inner_text("body")) == bool(dropped)
    assert [Player(frame).time for frame in page.frames[1:]] == ([] if dropped else [0])
