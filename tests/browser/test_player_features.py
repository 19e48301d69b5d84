"""The player on overflow, lanes, starting states, steps, stops, parts, stock, belts and vehicles, worked by hand."""

import re

import pandas as pd
import pytest

import simkit as sk
from tests.browser import in_both_browsers
from tests.browser.player import chain

pytestmark = in_both_browsers
from_any_start = pytest.mark.parametrize("late", [False, True], ids=["whole", "opened late"])


@pytest.fixture
def at(watch, request):
    """The player of a model at a time: scrubbed to it, or in a window that opens just then."""

    def at(model, time):
        player = watch(model, start=time if request.node.callspec.params.get("late") else 0)
        player.scrub(time)
        return player

    return at


def links(player):
    return player.each(".link-text", "it.textContent")


def test_overflow_after_a_wait(at):
    line, own, flex = sk.Queue("Line"), sk.Process("Own", time=10), sk.Process("Flex", time=10)
    model = sk.Model("Calls", duration=30)
    model.connect(sk.Arrivals("In", times=[0, 0, 0]), line)
    model.route(line, sk.FirstOpen(own, sk.After(4, flex)))
    model.connect([own, flex], sk.Exit("Out"))
    player = at(model, 3)
    assert player.why("Flex") == "Process · Open"
    player.page.keyboard.press("ArrowRight")
    assert (player.time, player.counts["Flex"], player.field("activity")["Line"]) == (4, 1, "#1 overflowed")
    assert [text for text in links(player) if text.startswith("after")]


def test_a_change_of_lane(at):
    lanes = [sk.Queue(f"Lane {n}") for n in (1, 2)]
    model, out = sk.Model("Lanes", duration=30), sk.Exit("Out")
    for n, lane in enumerate(lanes, 1):
        model.connect(lane, sk.Process(f"Booth {n}", time=sk.Attribute("work")), out)
    model.route(sk.Arrivals("In", times=pd.DataFrame({"time": 0, "work": [10, 2, 1, 1]})), sk.Shortest(lanes, switch=2))
    player = at(model, 3.5)
    assert (player.field("activity")["Lane 1"], player.counts["Booth 2"]) == ("#2 changed lane", 1)
    assert "changes lane" in player.page.inner_text("#marks")


def test_the_first_frame_shows_the_starting_state(watch):
    model = sk.Model("Ward", duration=30, start="08:00")
    line = sk.Queue("Line", initial=pd.DataFrame({"elapsed": [30, 10]}))
    model.connect(line, sk.Process("Desk", time=5), sk.Exit("Out"))
    player = watch(model)
    assert (player.counts["Line"], player.messages) == (2, [])
    player.page.keyboard.press("ArrowRight")
    assert player.field("stay")["Line"] == "30 min"
    player.page.click("#stage .dot[data-entity='1']")
    assert player.page.inner_text("#inspected li").split("\n") == ["before the start", "Entity 1 starts in Line"]
    assert watch(model, start=6).field("stay")["Line"] == "15 min"


@from_any_start
def test_steps_and_the_wait_for_staff(at, late):
    steps = [sk.Step("Load", 1, needs=sk.Resource("Operator", capacity=1)), sk.Step("Run", 8)]
    player = at(chain(sk.Process("Mill", time=steps, capacity=2), times=[0, 0]), 0.5)
    assert player.dots() == {0: "working", 1: "no_staff"}
    assert player.why("Mill") == "Process · Closed: 1 working, 1 waiting for staff"
    player.scrub(1.5)
    assert player.page.inner_text(".doing") == "Places: 2 working. Steps: Run (1), Load (1)"


@from_any_start
@pytest.mark.parametrize(
    ("options", "time", "reason"),
    [
        ({"wrap_up": 2}, 5, "wrapping up"),
        ({"failures": sk.Failures(2, 3, clock="count", planned=True)}, 9, "in maintenance"),
        ({"failures": sk.Failures(2, 3, clock="count")}, 9, "broken"),
        ({"changeover": sk.Changeover("kind", 3)}, 5, "changing over"),
    ],
)
def test_a_place_that_is_closed_between_jobs(at, late, options, time, reason):
    jobs = pd.DataFrame({"time": 0, "kind": ["a", "b", "b"]})
    player = at(chain(sk.Queue("Line"), sk.Process("Mill", time=4, **options), times=jobs), time)
    assert player.why("Mill") == f"Process · Closed: {reason}"
    assert reason in player.page.inner_text("#marks")
    player.scrub(29)
    assert player.why("Mill") == "Process · Open"


@from_any_start
def test_parts_are_used_up(at, late):
    wheels = sk.Queue("Wheels")
    model = chain(sk.Queue("Frames"), sk.Process("Fit", time=3, consumes={wheels: 2}), times=[0, 0])
    model.connect(sk.Arrivals("Supply", times=[1, 2, 3, 7]), wheels)
    player = at(model, 6)
    assert (player.counts["Wheels"], len(player.dots())) == (1, 2)
    assert player.why("Fit") == "Process · Closed: the next in Frames waits for Wheels"
    player.scrub(12)
    assert (player.why("Fit"), player.dots()) == ("Process · Closed: no Wheels", {})


@from_any_start
def test_the_level_of_a_stock(at, late):
    stock = sk.Stock("Pumps", 5, reorder_at=2, up_to=8, lead_time=4)
    pick = sk.Process("Pick", time=0, consumes={stock: sk.Attribute("amount")})
    player = at(chain(sk.Queue("Line"), pick, times=pd.DataFrame({"time": [1, 2], "amount": [3, 4]})), 3)
    assert player.each(".stock .tally", "it.textContent") == ["2"]
    player.page.keyboard.press("ArrowRight")
    assert (player.time, player.each(".stock .tally", "it.textContent")) == (5, ["8"])
    assert player.messages[-1] == "Pumps gains 6, and stands at 8"


@from_any_start
@pytest.mark.parametrize(
    ("accumulating", "time", "metres"),
    [(True, 5.5, [5.5, 0.5]), (True, 15, [6, 4]), (True, 21, [5]), (False, 15, [6, 1]), (False, 22, [3])],
)
def test_loads_move_along_a_belt(at, late, accumulating, time, metres):
    belt = sk.Conveyor("Belt", length=6, speed=1, spacing=2, accumulating=accumulating)
    end = sk.Process("End", time=0, capacity=sk.Schedule({0: 0, 20: 1}))
    player = at(chain(belt, end, times=[0, 5]), time)
    road = player.page.eval_on_selector(".road", "it => [it.getBoundingClientRect().x, it.width.baseVal.value]")
    scale = player.page.eval_on_selector(".road", "it => it.getScreenCTM().a")
    middles = player.each("#stage .dot", "it.getScreenCTM().e")
    shown = [6 * ((middle - road[0]) / scale - 9) / (road[1] - 18) for middle in middles]
    assert sorted(shown, reverse=True) == pytest.approx(metres, abs=0.05)


@from_any_start
@pytest.mark.parametrize(
    ("time", "doing"),
    [(1, "carrying #0 to B"), (3, "going to A for #1"), (5, "carrying #1 to B"), (8, "idle at B")],
)
def test_what_a_vehicle_is_doing(at, late, time, doing):
    agv = sk.Resource("AGV", capacity=1, home="A", travel={("A", "B"): 2})
    player = at(
        chain(sk.Queue("Line"), sk.Transport("Haul", needs=agv, origin="A", destination="B"), times=[0, 0]), time
    )
    assert player.each(".units li", "it.textContent") == [f"Unit 0: {doing}"]


def busy_mill(seed):
    """Batches at a mill that has steps, changeovers, wrap-up and both kinds of stop, before a belt and a vehicle."""
    staff = sk.Resource("Staff", capacity=1)
    agv = sk.Resource("AGV", capacity=2, home="A", travel={("A", "B"): 4})
    mill = sk.Process(
        "Mill",
        capacity=2,
        time=[sk.Step("Load", 2, needs=staff), sk.Step("Run", sk.Exponential(mean=4))],
        wrap_up=sk.Step("Clean", 1, needs=staff),
        changeover=sk.Changeover("kind", 1),
        consumes={sk.Stock("Steel", 5, reorder_at=2, up_to=6, lead_time=9): 1},
        failures=[sk.Failures(sk.Exponential(mean=25), 3, needs=staff), sk.Failures(4, 3, clock="count", planned=True)],
    )
    model = sk.Model("Mill", duration=300)
    model.connect(
        sk.Arrivals("In", rate=0.4, attributes={"kind": sk.Choice({"a": 1, "b": 1})}),
        sk.Batch("Tray", size=2),
        sk.Queue("Line"),
        mill,
        sk.Conveyor("Belt", length=2, speed=1, spacing=1, accumulating=False),
        sk.Transport("Haul", needs=agv, origin="A", destination="B"),
        sk.Process("Pack", time=sk.Exponential(mean=3)),
        sk.Exit("Out"),
    )
    return sk.run(model, seed=seed)


def test_the_states_of_places_add_up_to_the_shares_in_the_tables(watch):
    player = watch(result := busy_mill(0))
    player.why("Mill")
    told = player.page.evaluate("""() => Array.from({ length: 600 }, (_, at) => {
        Object.assign(document.getElementById("time"), { value: at / 2 + 0.25 }).dispatchEvent(new Event("input"));
        return document.querySelector(".doing").textContent;
    }).join()""")
    words = {
        "utilization": "working|changing over|wrapping up",
        "setup": "changing over",
        "blocked": "blocked",
        "down": "broken",
        "maintenance": "in maintenance",
        "no_staff": "waiting for staff",
    }
    shown = {share: sum(map(int, re.findall(rf"(\d) (?:{word})", told))) / 1200 for share, word in words.items()}
    assert shown == pytest.approx(dict(result.summary().loc["Mill", list(words)]), abs=0.01)
    assert min(shown.values()) > 0.01


def test_a_window_that_opens_late_shows_what_the_whole_run_does(watch):
    def state(player, time):
        player.scrub(time)
        return player.each("#boxes > *", "it.ariaLabel"), player.each(".seat", "it.dataset.use").count("free")

    whole = watch(result := busy_mill(1))
    expected = {time: state(whole, time) for time in (57.3, 131.7, 203.1, 266.9)}
    for start in expected:
        late = watch(result, start=start)
        assert all(state(late, time) == expected[time] for time in expected if time >= start)
