"""What must be had for a move or a step, where that may depend on the entity."""

from __future__ import annotations

from typing import Any, cast

from simkit.clock.grid import snap
from simkit.engine.capacity import Capacity, Claim, Hold
from simkit.engine.component import Running
from simkit.engine.draws import Constant, Draw
from simkit.engine.entity import Entity
from simkit.engine.requests import Gate, Link, Variants
from simkit.engine.resources import Pool, Team
from simkit.engine.run import Run
from simkit.routing import FirstOpen
from simkit.values import is_constant


class Needs:
    """The claims that one argument of a component comes to. `purpose` and `at` are those of each claim."""

    def __init__(self, component: Running, parameter: str, purpose: int, at: Draw | None = None) -> None:
        self._component = component
        self._parameter = parameter
        self._purpose = purpose
        self._at = at
        self.fixed: list[Claim] = []
        """The claims that are the same for every entity."""
        self.capacities: list[Capacity] = []
        """All that it may claim."""
        self._amounts: list[tuple[Claim, Draw]] = []
        self._cases: list[Draw] = []

    @property
    def varies(self) -> bool:
        return len(self._amounts) + len(self._cases) > 0

    def add(self, needs: Any, kind: str = "count") -> Needs:
        """Add a dict of amounts of this kind, or a By of such dicts, and return itself."""
        component = self._component
        if not is_constant(needs):
            self._cases.append(component.run.binder(component.name, self._parameter, "any", self._case).bind(needs))
            return self
        for wanted, amount in needs.items():
            claim = Claim(_capacity_for(wanted, component.run), 0.0, self._purpose, self._at)
            self.capacities.append(claim.capacity)
            draw = component.bind(f"{self._parameter} {claim.capacity.name}", amount, kind)
            if not is_constant(amount):
                self._amounts.append((claim, draw))
            elif number := rounded(draw.number(None)):
                self.fixed.append(claim.of(number))
        return self

    def draw(self, entity: Entity | None) -> list[Claim]:
        """The claims of one entity. The list must not be changed."""
        if not self.varies:
            return self.fixed
        claims = self.fixed.copy()
        for claim, draw in self._amounts:
            if amount := rounded(draw.number(entity)):
                claims.append(claim.of(amount))
        for case in self._cases:
            claims += cast(Needs, case.value(entity)).draw(entity)
        for claim in claims:
            self._refuse_if_never_met(claim, entity)
        return claims

    def _case(self, needs: Any) -> Draw:
        name = f"{self._parameter}, case {len(self.capacities)}"
        case = Needs(self._component, name, self._purpose, self._at).add(needs)
        self.capacities += case.capacities
        return Constant(case)

    def _refuse_if_never_met(self, claim: Claim, entity: Entity | None) -> None:
        capacity = claim.capacity
        if claim.amount > capacity.total and 0 < (most := capacity.most()) < claim.amount:
            problem = f"it needs {claim.amount:g} of {capacity.name!r}, which never has more than {most:g}."
            raise self._component.error(self._parameter, entity, f"{problem} Ask for less, or give that more.")


def rounded(amount: float) -> float:
    """An amount on a fine grid, on which sums that are equal on paper are equal."""
    return snap(amount, 1.0)


def _capacity_for(wanted: Any, run: Run) -> Capacity:
    if not isinstance(wanted, FirstOpen):
        return run.supplies[wanted]
    if wanted.links not in run.supplies:
        run.supplies[wanted.links] = Team([cast(Pool, run.supplies[each]) for each in wanted.links], run)
    return run.supplies[wanted.links]


def unmet(claims: list[Claim], holds: list[Hold]) -> tuple[list[Claim], list[Hold]]:
    """Set units that are held against claims. Return what is still to be had, and the units that no claim took."""
    missing: list[Claim] = []
    spare = holds.copy()
    for claim in claims:
        amount = claim.amount
        for hold in holds:
            if amount and hold in spare and hold.capacity in claim.capacity.parts():
                spare.remove(hold)
                amount -= 1
        if amount:
            missing.append(claim if amount == claim.amount else claim.of(amount))
    return missing, spare


class Requirement(Link):
    """The way into a component where what must be had depends on the entity. It resolves to a gate.

    `chain` runs from that component to the one whose place the entity takes.
    """

    def __init__(self, chain: list[Running]) -> None:
        super().__init__()
        self.varies = True
        self._chain = chain
        self._least = Gate(chain[0], chain[-1].places, [claim for each in _needs_of(chain) for claim in each.fixed])
        self._variants = Variants()

    def resolve(self, entity: Entity) -> Link:
        claims = entity.recall(self)
        if claims is None:
            entity.remember(self, claims := self._draw(entity))
        return self._variants.gate(self._least.target, self._least.place, claims)

    def gates(self) -> list[Gate]:
        return [self._least]

    def capacities(self) -> list[Capacity]:
        return [self._chain[-1].places, *[capacity for each in _needs_of(self._chain) for capacity in each.capacities]]

    def _draw(self, entity: Entity) -> list[Claim]:
        claims: list[Claim] = []
        given = entity.given
        for component in self._chain:
            if component.needs is not None:
                drawn = entity.recall(component.needs)
                if drawn is None:
                    entity.remember(component.needs, drawn := component.needs.draw(entity))
                claims += drawn
            component.assign_ahead(entity)
        entity.given = given
        return claims


def _needs_of(chain: list[Running]) -> list[Needs]:
    return [component.needs for component in chain if component.needs is not None]


def entrance_to(chain: list[Running]) -> Link:
    """The link into the first of a chain of components, of which all but the last hold nobody."""
    needs = _needs_of(chain)
    if any(each.varies for each in needs):
        return Requirement(chain)
    return Gate(chain[0], chain[-1].places, [claim for each in needs for claim in each.fixed])
