"""Where a route leads for one entity now: through a Gate, to a Fan of options, or with None nowhere."""

import math
from collections import Counter
from typing import Any, NamedTuple

import simkit as sk
from simkit.log import Kind
from tests.properties.reference.supplies import OVERFLOW, Claim, exact


class Gate(NamedTuple):
    """All that one request takes: a place, which for a Path is at its far end, and claims."""

    target: Any
    place: Any
    claims: tuple = ()

    @property
    def demands(self):
        return self.claims if self.place is None else (Claim(self.place, 1), *self.claims)

    @property
    def named_first(self):
        return sorted(self.claims, key=lambda claim: len(claim.supply.pools))

    def is_open(self, returned=()):
        """Whether all of it is there, or would be if the units and places `returned` were free too."""
        return is_there([*self.demands[: self.place is not None], *self.named_first], returned)

    def is_closed(self):
        amounts = Counter()
        for each in self.demands:
            amounts[each.supply] += each.amount
        return any(
            supply.total < sum(n for other, n in amounts.items() if other is supply or other in supply.pools)
            for supply in amounts
            if not supply.runs_out
        )

    def take(self, entity):
        if self.place is not None:
            self.place.used += 1
        for claim in self.named_first:
            claim.supply.grant(claim, entity)


def is_there(claims, returned=()):
    left = {}
    for claim in claims:
        amount = claim.amount
        for pool in claim.supply.pools:
            free = left.get(pool, pool.free + returned.count(pool))
            left[pool], amount = free - (some := max(0, min(free, amount))), exact(amount - some)
        if amount > 0:
            return False
    return True


class Fan(NamedTuple):
    """A FirstOpen, RoundRobin or Shortest. `priority` is that of an entity which must try to preempt first."""

    part: Any
    rule: Any
    options: tuple
    priority: Any = None


def way_to(rule, entity, part, is_outermost=True):
    """What a rule that has been drawn comes to for an entity in a component."""
    world = part.world
    if rule is None:
        return None
    if isinstance(rule, sk.After):
        return way_to(rule.target, entity, part, False) if has_waited(rule, entity, part) else None
    if not isinstance(rule, sk.FirstOpen | sk.RoundRobin | sk.Shortest):
        return world.parts[rule].gate_for(entity)
    options = tuple(way_to(link, entity, part, False) for link in rule.links)
    may_preempt = is_outermost and isinstance(rule, sk.FirstOpen) and fallback_of(rule, world)
    return Fan(part, rule, options, entity.priority if may_preempt else None)


def has_waited(after, entity, part):
    world = part.world
    wait = entity.once(after, lambda: world.draw(after.wait, entity, part))
    opens = exact(entity.ready_at + wait)
    if opens < world.now or not wait or entity.drawn.get("opened", -math.inf) >= opens:
        return True
    drawn = entity.drawn

    def open_up():
        drawn["opened"] = opens
        if entity.drawn is drawn and entity.waiting and (entity.asks or not part.description.is_single_file()):
            part.way(entity)

    entity.once(("opens", opens), lambda: world.at(opens, OVERFLOW, open_up))
    return False


def fallback_of(rule, world):
    """The position of a FirstOpen's first option that is always open, if work before it can be preempted, or else 0."""
    for position, link in enumerate(rule.links):
        if link in world.parts and world.parts[link].is_always_open():
            earlier = [part for each in rule.links[:position] for end in ends(each) for part in world.parts[end].chain]
            return position if any(world.can_preempt_for(part) for part in earlier) else 0
    return 0


def ends(rule):
    """Every component that a rule names."""
    if isinstance(rule, sk.Cycle | sk.By | sk.Choice):
        return [end for each in rule.parts() for end in ends(each)]
    return getattr(rule, "ends", [] if rule is None else [rule])


def gates(way):
    if isinstance(way, Fan):
        return [gate for option in way.options for gate in gates(option)]
    return [] if way is None else [way]


def pick(way):
    """The gate that an entity would take now, or None."""
    if not isinstance(way, Fan):
        return way if way is not None and way.is_open() else None
    position = select(way)
    return None if position is None else pick(way.options[position])


def select(fan):
    world, rule = fan.part.world, fan.rule
    positions = [position for position, option in enumerate(fan.options) if pick(option)]
    if not positions:
        return None
    if isinstance(rule, sk.RoundRobin):
        return min(positions, key=lambda position: position < fan.part.next_turn.get(rule, 0))
    if isinstance(rule, sk.Shortest):
        lanes = [Lane(world.parts[link], rule.switch) for link in rule.links]
        if rule.switch:
            return min(positions, key=lambda n: (lanes[n].is_closed, lanes[n].load))
        positions = [n for n in positions if not lanes[n].is_closed or all(lane.is_closed for lane in lanes)]
        return min(positions, key=lambda n: (lanes[n].load, lanes[n].is_busy), default=None)
    if fan.priority is not None and positions[0] == fallback_of(rule, world) and world.victims(fan, fan.priority)[1]:
        return None
    return positions[0]


def choose(way, entity, forced=None):
    """Commit an entity to a gate of an open way. `forced` is one that was opened by preemption."""
    while isinstance(way, Fan):
        if forced:
            position = [forced in gates(option) for option in way.options].index(True)
        else:
            position = select(way)
            way.part.next_turn[way.rule] = position + 1
        if isinstance(way.rule.links[position], sk.After):
            entity.note = Kind.OVERFLOW
        way = way.options[position]
    return way


class Lane:
    """An option of a Shortest, as it is now."""

    def __init__(self, first, switch):
        self.first, self.line = first, first.chain[-1]
        is_served_here = self.line.description.role in ("work", "exit")
        after = [first] if is_served_here else [first.world.parts[end] for end in ends(self.line.rule)]
        servers = [each.least_gate() for each in after]
        self.load = self.line.places.used + (sum(gate.place.used for gate in servers) if switch else 0)
        self.is_closed = all(gate.is_closed() for gate in servers)
        self.is_busy = not any(gate.is_open() for gate in servers)


def change_lanes(rule, world):
    """Move one entity to another lane if any is to move, and say whether one did."""
    lanes = [Lane(world.parts[link], rule.switch) for link in rule.links]
    targets = [lane for lane in lanes if not lane.is_closed and lane.first.least_gate().is_open()]
    sources = [lane for lane in lanes if lane.line.line()]
    if not (targets and sources):
        return False
    target = min(targets, key=lambda lane: lane.load)
    source = max(sources, key=lambda lane: (lane.is_closed, lane.load))
    if not source.is_closed and source.load - target.load < rule.switch:
        return False
    entity = source.line.line()[-1]
    if not (gate := target.first.gate_for(entity)).is_open():
        return False
    if entity.patience is not None:
        entity.drawn["deadline"] = entity.patience.time
    world.send_aside(entity, gate, Kind.SWITCH)
    return True
