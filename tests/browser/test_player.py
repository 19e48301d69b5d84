"""The player in a real browser, against the result's tables and against cases worked by hand."""

import numpy as np
import pandas as pd
import pytest

import simkit as sk
from tests.analysis.random_models import random_model
from tests.browser import in_both_browsers
from tests.browser.player import SHIPPED, Player, chain, shipped

pytestmark = in_both_browsers


def assert_matches_tables(player, result, time):
    visits = result.visits
    begun = visits[visits.entered <= time]
    inside = begun[~(begun.left <= time)]
    exits = result.entities.exit[result.entities.exited <= time].value_counts()
    counts = inside.component.value_counts()
    parts = result.blueprint.parts
    assert player.counts == {part.name: (exits if part.role == "exit" else counts).get(part.name, 0) for part in parts}
    parked = inside[inside.slot.notna() & ~(inside.ready <= time)]
    assert player.slots == dict(zip(parked.entity, parked.slot, strict=True))


@pytest.mark.parametrize("name", SHIPPED)
def test_scrubbing_to_and_fro_shows_what_the_tables_hold(watch, name):
    result = shipped(name)
    player = watch(result)
    for time in [*np.random.default_rng(0).uniform(0, result.end, 8), result.end]:
        player.scrub(time)
        assert_matches_tables(player, result, time)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_window_opens_on_those_already_there(watch, name):
    result = shipped(name)
    start = result.end * 0.4321
    player = watch(result, start=start, end=start * 1.1)
    assert_matches_tables(player, result, start)
    late = (
        [player.field(field) for field in ("gate", "lastIn", "lastOut", "stay")],
        player.each("#resources li", "it.textContent"),
    )
    player.scrub(start * 1.05)
    assert_matches_tables(player, result, start * 1.05)

    whole = watch(result)
    whole.scrub(start)
    assert late == (
        [whole.field(field) for field in ("gate", "lastIn", "lastOut", "stay")],
        whole.each("#resources li", "it.textContent"),
    )


def test_stepping_follows_the_trace_and_steps_back_the_same_way(watch):
    result = shipped("border_crossing")
    trace = result.trace().query("time >= 540")
    player = watch(result, start="09:00", end="10:00")
    frames = []
    for _ in range(30):
        frames.append((player.time, player.counts, player.slots, player.messages))
        player.page.keyboard.press("ArrowRight")
        told = len(player.messages)
        assert told > len(frames[-1][-1])
        assert player.messages == list(trace.message[:told])
        assert player.time == pytest.approx(trace.time.iloc[told - 1])
        if trace.time.iloc[told] > trace.time.iloc[told - 1]:
            assert_matches_tables(player, result, trace.time.iloc[told - 1])
    for frame in reversed(frames):
        player.page.keyboard.press("ArrowLeft")
        assert (player.time, player.counts, player.slots, player.messages) == frame


def test_play_pause_speed_and_reset(watch):
    result = shipped("border_crossing")
    player = watch(result, start="09:00")
    page = player.page
    assert player.slots
    speed = page.input_value("#speed")
    page.keyboard.press("+")
    assert page.input_value("#speed") != speed
    page.click("#play")
    page.wait_for_function("() => document.getElementById('time').valueAsNumber > 545")
    page.keyboard.press("Space")
    assert page.inner_text("#play") == "Play"
    assert_matches_tables(player, result, player.time)
    page.click("#reset")
    assert page.inner_text("#clock") == "09:00:00"
    assert_matches_tables(player, result, 540)
    page.click("#step")
    assert len(player.messages) >= 1
    page.click("#back")
    assert player.messages == []
    page.keyboard.press("Shift+ArrowRight")
    assert player.time > 540
    page.keyboard.press("End")
    assert_matches_tables(player, result, result.end)


def test_blocking_shows_in_the_rings_gates_and_panels(watch):
    player = watch(chain(sk.Queue("Line"), sk.Process("A", time=1), sk.Process("B", time=5), times=[0, 0]))
    player.scrub(3)
    assert player.dots() == {0: "working", 1: "ready"}
    assert [player.field("gate")[name] for name in "AB"] == ["Closed", "Closed"]
    player.scrub(7)
    assert [player.field(name)["A"] for name in ("gate", "lastIn", "lastOut", "stay", "activity")] == [
        "Open", "#1 at 1.00", "#1 at 6.00", "5 min", "#1 left",
    ]  # fmt: skip
    player.page.wait_for_function(
        "() => [...document.querySelectorAll('[data-field=activity]')].every(it => getComputedStyle(it).opacity == 0)"
    )


def test_a_path_shares_the_gate_of_its_far_end_and_is_travelled_evenly(watch):
    player = watch(chain(sk.Path("Road", time=4), sk.Process("Booth", time=3), times=[0]), end=3)
    places = []
    for time in (1, 2, 3):
        player.scrub(time)
        places += player.each("#stage .dot", "it.transform.baseVal[0].matrix.e")
    assert places[2] - places[1] == pytest.approx(places[1] - places[0], abs=0.2)
    assert places[2] > places[1]
    assert [player.field("gate")[name] for name in ("Road", "Booth")] == ["Closed", "Closed"]
    assert player.each("#stage .cross", "getComputedStyle(it).display").count("inline") == 2


def test_a_path_is_closed_while_a_seize_beyond_it_has_nothing_free(watch):
    take = sk.Seize("Take", resource=sk.Resource("Bed", capacity=1))
    model = chain(sk.Path("Walk", time=1), take, sk.Process("Ward", time=5, capacity=3), times=[0])
    gates = watch(model, start=2).field("gate")
    assert [gates[name] for name in ("Walk", "Take", "Ward")] == ["Closed", "Closed", "Open"]


def test_shifts_and_resources_close_a_station(watch):
    nurses = sk.Resource("Nurses", capacity=sk.Schedule({0: 3, 10: 0, 20: 2}))
    player = watch(chain(sk.Queue("Line"), sk.Process("Care", time=5, capacity=None, needs={nurses: 2}), times=[1]))
    seen = []
    for time in (0.5, 2, 7, 15, 25):
        player.scrub(time)
        seen.append((player.field("gate")["Care"], player.page.inner_text("#resources [data-field=held]")))
    assert seen == [
        ("Open", "0 of 3 in use"),
        ("Closed", "2 of 3 in use"),
        ("Open", "0 of 3 in use"),
        ("Closed", "off shift"),
        ("Open", "0 of 2 in use"),
    ]


@pytest.mark.parametrize(
    ("options", "states"),
    [
        ({"preempt": "resume"}, {0: "displaced", 1: "working"}),
        ({"capacity": sk.Schedule({0: 1, 4: 0, 8: 1}), "at_closing": "pause"}, {0: "paused", 1: "ready"}),
        ({"failures": sk.Failures(after=4, repair=2)}, {0: "failed", 1: "ready"}),
    ],
)
def test_interrupted_work_is_marked(watch, options, states):
    arrivals = pd.DataFrame({"time": [0, 4], "rank": [2, 1]})
    model = chain(
        sk.Queue("Line", priority=sk.Attribute("rank")), sk.Process("Desk", time=10, **options), times=arrivals
    )
    assert watch(model, start=5).dots() == states


def test_a_batch_is_one_dot_and_a_fork_makes_several(watch):
    oven = chain(sk.Batch("Tray", size=3), sk.Process("Oven", time=5), sk.Unbatch("Unload"), times=[0, 1, 2])
    player = watch(oven, start=4)
    assert player.counts["Oven"] == 3
    assert player.each("#stage .dot", "it.textContent") == ["3"]

    slow = chain(sk.Batch("Tray", size=3), sk.Unbatch("Unload"), sk.Process("Pack", time=5), times=[0, 1, 2])
    player = watch(slow, start=4)
    assert player.dots() == {0: "working", 1: "ready", 2: "ready"}
    assert player.field("gate")["Unload"] == "Closed"

    branches = [sk.Process("Blood", time=2), sk.Process("Scan", time=6)]
    player = watch(chain(sk.Fork("Order"), branches, sk.Join("Results"), times=[0]), start=1)
    assert player.each("#stage .dot", "it.dataset.entity") == ["0", "0"]
    player.scrub(3)
    assert [player.counts[name] for name in ("Blood", "Scan", "Results")] == [0, 1, 1]
    player.scrub(7)
    assert player.dots() == {}
    assert player.counts["Out"] == 1


def test_a_long_line_shows_how_many_more_there_are(watch):
    player = watch(chain(sk.Queue("Line"), sk.Process("Desk", time=20), times=[0] * 51), start=1)
    drawn = len(player.dots()) - 1
    assert [text for text in player.each("#stage .more text", "it.textContent") if text] == [f"+{50 - drawn}"]


def test_a_bag_gives_up_the_slot_of_one_in_its_exit_queue(watch):
    lot = sk.Bag("Lot", capacity=2, time=sk.Cycle([1, 10, 1, 1]))
    player = watch(chain(sk.Queue("Line"), lot, sk.Process("Pay", time=20), times=[0] * 4), start=5)
    assert player.slots == {1: 1}
    assert player.counts["Lot"] == 2
    assert player.dots()[2] == "ready"


def test_clicking_an_entity_shows_its_attributes_and_history(watch):
    result = shipped("border_crossing")
    player = watch(result, start="09:00", end="10:00")
    entity = next(iter(player.slots))
    player.page.click(f"#stage .dot[data-entity='{entity}']")
    shown = dict(player.each("#inspected dt", "[it.textContent, it.nextSibling.textContent]"))
    assert shown["residency"] == result.entities.residency[entity]
    assert player.each("#inspected li span", "it.textContent") == list(result.trace(entity).query("time < 540").message)
    legend = dict(player.each("#legend li", "[it.textContent, it.firstChild.style.background]"))
    assert set(legend) == set(result.entities.residency)
    assert player.each(".dot.selected .body", "getComputedStyle(it).fill") == [legend[shown["residency"]]]


@pytest.mark.parametrize(
    ("start", "shown"),
    [
        ("23:00", "Day 2 02:00:00"),
        ("Sun 23:00", "Mon 02:00:00"),
        ("2024-02-28 23:00", "2024-02-29 02:00:00"),
        (pd.Timestamp("2024-03-30 23:00", tz="Europe/Paris"), "2024-03-31 03:00:00"),
    ],
)
def test_the_clock_three_hours_on(watch, start, shown):
    player = watch(chain(sk.Process("Desk", time=1), times=[0], duration="6h", start=start))
    player.scrub(180)
    assert f"{player.page.inner_text('#day')} {player.page.inner_text('#clock')}" == shown


def test_names_stay_text(watch):
    name = "</script><b id=made>$title & <!--"
    model = sk.Model(name, duration=10)
    desk = sk.Process(name, time=5, group=name, needs=sk.Resource(f"{name} 2"), capacity=1)
    model.connect(sk.Arrivals("In", times=[0], attributes={name: name}), desk, sk.Exit("Out"))
    player = watch(model, color_by=name)
    player.scrub(1)
    player.page.click("#stage .dot")
    assert player.each("#made", "1") == []
    assert player.page.title() == player.page.inner_text("h1") == name
    assert player.each("#legend li", "it.textContent") == [name]
    assert player.counts[name] == 1


def test_a_run_in_which_nothing_happens(watch):
    player = watch(chain(sk.Process("Desk", time=1), times=[]))
    player.page.keyboard.press("ArrowRight")
    assert player.time == 30
    assert player.counts == {"In": 0, "Desk": 0, "Out": 0}


def test_players_in_one_notebook_keep_apart_and_fit_their_frames(open_page, tmp_path):
    path = tmp_path / "notebook.html"
    path.write_text("".join(sk.animate(shipped(name))._repr_html_() for name in ("bank", "call_centre")), "utf-8")
    page = open_page(path)
    first, second = (Player(frame) for frame in page.frames[1:])
    first.page.click("#step")
    page.keyboard.press("ArrowRight")
    assert (len(first.messages), len(second.messages)) == (2, 0)
    for frame in page.frames[1:]:
        frame.wait_for_function("() => Math.abs(innerHeight - document.body.offsetHeight) <= 1")


@pytest.mark.parametrize("seed", range(8))
def test_random_models_show_what_the_tables_hold(watch, seed):
    try:
        result = sk.run(random_model(seed))
    except sk.DeadlockError as error:
        result = error.result
    player = watch(result, start=result.end * 0.3137)
    for time in np.random.default_rng(seed).uniform(0.32, 1, 4) * result.end:
        player.scrub(time)
        assert_matches_tables(player, result, time)
