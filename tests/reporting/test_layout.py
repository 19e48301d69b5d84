import random
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import pytest

from simkit.reporting.layout import Box, as_drawn, lay_out
from simkit.reporting.layout.routing import cells
from simkit.reporting.layout.shapes import GRID
from tests.reporting.blueprints import crossing, job_shop, lanes, line, sketch


def tangle(seed, placed=False):
    """Random links with loops, and groups that nest and cut across each other."""
    rng = random.Random(seed)
    names = [f"{rng.choice('QPPRB')}{n}{'x' * rng.randrange(12)}" for n in range(rng.randrange(4, 16))]
    chains = [f"A {' '.join(rng.sample(names, rng.randrange(1, 5)))} X" for _ in range(4)]
    used = sorted({name for chain in chains for name in chain.split()})
    return sketch(
        *chains,
        groups={f"Group {n}": " ".join(rng.sample(used, rng.randrange(1, 4))) for n in range(3)},
        reneges=[(rng.choice(used[1:-1]), "Xgone")],
        places={name: (rng.randrange(900), rng.randrange(500)) for name in rng.sample(used, 3)} if placed else None,
    )


def assert_clear(blueprint, layout):
    assert not any(a.overlaps(b) for a, b in combinations(layout.boxes, 2))
    for link, route in zip(blueprint.links, layout.routes, strict=True):
        source, target = layout.boxes[link.source], layout.boxes[link.target]
        assert route[0] == (source.right, source.centre[1])
        assert route[-1] == (target.left, target.centre[1])
        for (x, y), (to_x, to_y) in pairwise(route):
            assert x == to_x or y == to_y
            assert 0 <= x <= layout.width and 0 <= y <= layout.height
            leg = Box(min(x, to_x), min(y, to_y), abs(to_x - x), abs(to_y - y))
            assert not any(leg.overlaps(box) for box in layout.boxes)
    for outline in layout.outlines:
        assert {part for part, box in enumerate(layout.boxes) if box.overlaps(outline.box)} == outline.members
    for a, b in combinations(layout.outlines, 2):
        assert b.members <= a.members or not a.box.overlaps(b.box)
    for index, part in enumerate(blueprint.parts):
        outlined = {outline.name for outline in layout.outlines if index in outline.members}
        assert outlined <= set(part.groups)
        assert outlined == set(part.groups) - {part.name} or any(each.position for each in blueprint.parts)


@pytest.mark.parametrize("width", [1560, 500])
@pytest.mark.parametrize("blueprint", [crossing(), job_shop(), line(100), lanes(49), *map(tangle, range(30))])
def test_boxes_links_and_groups_keep_clear(blueprint, width):
    assert_clear(blueprint, lay_out(blueprint, width))


@pytest.mark.parametrize("seed", range(20))
def test_they_keep_clear_of_placed_parts_too(seed):
    blueprint = tangle(seed, placed=True)
    assert_clear(blueprint, lay_out(blueprint))


def test_the_flow_runs_from_left_to_right():
    layout = lay_out(blueprint := crossing())
    assert all(layout.boxes[link.source].right < layout.boxes[link.target].left for link in blueprint.links)
    assert sorted(label.text for label in layout.labels) == ["40%", "60%"]


@pytest.mark.parametrize("width", [1560, 360])
def test_each_way_out_of_a_station_gets_its_note(width):
    shop = job_shop()
    ways = Counter(link.source for link in shop.links)
    links = [replace(link, label=f"type {at}" * (ways[link.source] > 1)) for at, link in enumerate(shop.links)]
    layout = lay_out(shop := replace(shop, links=tuple(links)), width)
    assert {label.text for label in layout.labels} == {link.label for link in links} - {""}
    assert_clear(shop, layout)


def test_a_chain_stays_straight_with_its_loop_and_its_way_out_aside():
    layout = lay_out(sketch("A Q P1 P2 X", "P2 Q", reneges=[("Q", "Xgone")]))
    *main, gone = (box.centre for box in layout.boxes)
    assert main == sorted(main)
    assert {y for _, y in main} == {main[0][1]}
    assert gone[1] > main[0][1]


def test_a_long_line_goes_on_in_rows_even_within_a_group():
    blueprint = line(100, groups={"Plant": " ".join(f"{'QP'[n % 2]}{n}" for n in range(98))})
    layout = lay_out(blueprint)
    assert layout.width < 1900
    assert_clear(blueprint, layout)


@pytest.mark.parametrize("blueprint", [line(3000), lanes(1000)])
def test_thousands_of_parts_each_get_a_place(blueprint):
    assert len({box.centre for box in lay_out(blueprint).boxes}) == len(blueprint.parts)


def test_placed_parts_go_where_they_are_put():
    a, p, x = (
        box.centre for box in lay_out(sketch("A P X", places={"A": (400, 0), "P": (0, 200), "X": (250, 300)})).boxes
    )
    assert [(at[0] - a[0], at[1] - a[1]) for at in (p, x)] == [(-400, 200), (-150, 300)]


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_places_in_any_unit_keep_their_pattern(unit):
    blueprint = sketch("A P X", places={"A": (0, 0), "P": (0, unit), "X": (unit, unit)})
    layout = lay_out(blueprint)
    a, p, x = (box.centre for box in layout.boxes)
    assert (a[0], p[1]) == (p[0], x[1])
    assert p[1] - a[1] == x[0] - p[0] > 0
    assert_clear(blueprint, layout)


def test_a_bag_scatters_its_slots_unless_spaces_are_given():
    slots = lay_out(sketch("A B X")).cards[1].slots
    assert len(set(slots)) == 12
    assert list(slots) not in (sorted(slots), sorted(slots, key=lambda slot: slot[::-1]))
    card = lay_out(sketch("A B X", spaces=tuple((n, 0) for n in range(15)))).cards[1]
    assert (len(card.slots), len(card.places)) == (12, 3)
    assert [x - card.slots[0][0] for x, _ in card.slots + card.places] == pytest.approx(range(0, 15 * 24, 24))


@pytest.mark.parametrize("count", range(1, 6))
def test_a_dashed_link_runs_beside_a_solid_one_between_the_same_parts(count):
    desks = [f"P{n}" for n in range(count)]
    blueprint = as_drawn(sketch(*(f"A Q {desk} X" for desk in desks), reneges=[("Q", desk) for desk in desks]))
    layout, steps = lay_out(blueprint), {"route": set(), "renege": set()}
    for link, route in zip(blueprint.links, layout.routes, strict=True):
        source, target = layout.boxes[link.source], layout.boxes[link.target]
        assert route[0][0] == source.right and source.top < route[0][1] < source.bottom
        assert route[-1][0] == target.left and target.top < route[-1][1] < target.bottom
        corners = [(round(x / GRID), round(y / GRID)) for x, y in route]
        steps[link.kind] |= {frozenset([(x, y), (x - dx, y - dy)]) for (x, y), (dx, dy) in cells(corners)}
    assert steps["route"].isdisjoint(steps["renege"])
    assert "gives up" in [label.text for label in layout.labels]
