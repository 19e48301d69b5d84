"""What goes into an animation. The browser tests play it."""

import base64
import json
import re
import zlib

import pytest

import simkit as sk


def desk(duration=100, gap=1, time=0.5, **attributes):
    model = sk.Model("Desk", duration=duration, start="06:00")
    arrivals = sk.Arrivals("In", gap=gap, attributes=attributes)
    model.connect(arrivals, sk.Queue("Line"), sk.Process("Desk", time=time), sk.Exit("Out"))
    return sk.run(model)


def stream(animation):
    return json.loads(zlib.decompress(base64.b64decode(re.search(r'id="data"[^>]*>([^<]*)', animation.html)[1])))[
        "stream"
    ]


def messages(animation):
    rows = stream(animation)
    return [
        rows["phrases"][at].replace("\0", str(who)) for at, who in zip(rows["message"], rows["entity"], strict=True)
    ]


def test_a_short_run_is_shown_whole_and_saved(tmp_path):
    animation = sk.animate(result := desk())
    assert (animation.start, animation.end, animation.note) == (0, 100, "")
    assert messages(animation) == list(result.trace().message)
    assert animation.save(tmp_path / "new" / "desk.html").read_text(encoding="utf-8") == animation.html
    assert len(repr(animation)) < 200


def test_a_long_run_shows_its_rush_and_says_so():
    animation = sk.animate(desk(60_000, gap=sk.Schedule({0: 2, 40_000: 0.1, 43_000: 2}), time=0.05))
    assert 39_000 < animation.start < animation.end < 44_000
    assert animation.note and animation.note in animation.html
    assert len(animation.html) < 1e6


def test_a_window_holds_no_more_of_a_long_run_than_of_a_short_one():
    short, long = (stream(sk.animate(desk(end), start=end - 50, end=end - 40)) for end in (100, 20_000))
    assert len(short["time"]) == len(long["time"])


def test_a_long_history_is_cut_short_with_no_false_message():
    model = sk.Model("Loop", duration=1000)
    a, b = sk.Process("A", time=1), sk.Process("B", time=1)
    model.connect(sk.Arrivals("In", times=[0]), a, b)
    model.route(b, sk.Schedule({0: a, 990: sk.Exit("Out")}))
    told = messages(sk.animate(sk.run(model), start=500, end=510))
    assert len(told) < 50
    assert set(told) == {"", "Entity 0 moves from A to B", "Entity 0 moves from B to A"}


def test_the_limit_refuses_a_chosen_window_but_shortens_the_default(monkeypatch):
    result = desk()
    monkeypatch.setattr(sk.limits, "moves", 50)
    with pytest.raises(sk.ModelError, match=r"396 moves.*sk\.limits\.moves"):
        sk.animate(result, start=0, end=100)
    for edges in ({}, {"start": 20}, {"end": 80}):
        animation = sk.animate(result, **edges)
        assert 10 < animation.end - animation.start <= 13
        assert all(getattr(animation, edge) == time for edge, time in edges.items())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": "09:00"}, "the run ended"),
        ({"start": 50, "end": "06:10"}, "not after the start"),
        ({"end": "soon"}, "not a moment"),
        ({"color_by": "knd"}, "'kind' or 'source'"),
    ],
)
def test_bad_requests_are_refused(options, words):
    with pytest.raises(sk.ModelError, match=words):
        sk.animate(desk(kind="a"), **options)


def test_only_a_result_can_be_animated():
    with pytest.raises(sk.ModelError, match=r"sk\.run\(model\)"):
        sk.animate(sk.Model("Desk", duration=1))


def test_colours_follow_the_first_attribute_with_a_few_names():
    result = desk(weight=sk.Uniform(0, 100), same="x", size=sk.Cycle([1, 2]), kind=sk.Cycle(["b", "a"]))
    animation = sk.animate(result)
    assert animation.color_by == "kind"
    legends = {each["name"]: [text for text, _ in each["legend"]] for each in stream(animation)["attributes"]}
    assert legends["kind"] == ["a", "b"]
    assert len(legends["weight"]) == 5
    assert sk.animate(desk()).color_by is None
