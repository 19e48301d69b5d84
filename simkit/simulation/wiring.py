"""From a plan to running components, joined by their links."""

from __future__ import annotations

from typing import Any

from simkit.components import Component
from simkit.engine.component import Running
from simkit.engine.needs import entrance_to
from simkit.engine.resources import Fleet, Pool
from simkit.engine.routes import Router
from simkit.engine.run import Run
from simkit.model.plan import Plan
from simkit.running.outside import Outlet, Outside
from simkit.running.stock import Backorders, Level, PartSupply
from simkit.simulation.stores import Store
from simkit.simulation.supplies import Container, Resource

_USERS_CODE = Component("\0your own code")


class Wiring:
    """Starts every component, Resource and Stock of a plan in a run."""

    def __init__(self, plan: Plan, run: Run) -> None:
        self._plan, self._network, self._run = plan, plan.network, run
        self.running: dict[Component, Running] = {}
        self.outside = Outside(_USERS_CODE, run)
        self._outlets: dict[Component, Outlet] = {}
        self._start_supplies()
        self._start_components()
        self._make_entrances()
        self._make_routes()
        for running in run.components:
            running.on_start()
        run.allocator.settle()

    def view(self, name: str) -> Any:
        """What `sim[name]` gives, or None if there is nothing of that name."""
        if (index := self._run.index_of(name)) != self.outside.index:
            running = self._run.components[index]
            is_store = running.description.is_store
            return Store(running, self.outside, self._outlets.get(running.description)) if is_store else running
        supply = next((each for each in self._run.supplies.values() if each.name == name), None)
        if isinstance(supply, Pool):
            return Resource(supply, self._run)
        return Container(supply) if isinstance(supply, Level) else None

    def names(self) -> list[str]:
        return [each.name for each in (*self._network.components, *self._network.resources, *self._network.stocks)]

    def _start_supplies(self) -> None:
        run = self._run
        for index, resource in enumerate(self._network.resources):
            pool = Pool(resource.name, run, index) if resource.travel is None else Fleet(resource, run, index)
            run.supplies[resource] = pool
            run.shifts.add(pool, resource.capacity, True, index)
        for index, stock in enumerate(self._network.stocks):
            run.supplies[stock] = Level(stock, run, index)

    def _start_components(self) -> None:
        run, network = self._run, self._network
        stores = {queue: queue.start(run) for queue in network.consumed}  # their consumers look for them as they start
        for queue, running in stores.items():
            run.supplies[queue] = PartSupply(running)
        for component in network.components:
            running = self.running[component] = stores.get(component) or component.start(run)
            staffing = run.shifts.add(running.places, component.places(), False, running.index)
            staffing.fixed_because = self._why_fixed(component)
        run.components += [*self.running.values(), self.outside]
        for running in run.components:
            running.on_prepare()

    def _make_entrances(self) -> None:
        for component, onward in self._network.passes.items():
            self.running[component].onward = self.running[onward]
        for running in self.running.values():
            chain = [running]
            while (step := chain[-1].onward) is not None:
                chain.append(step)
            running.entrance = entrance_to(chain)
        for link in self._plan.blueprint.links:
            if link.kind != "consume":
                self._run.components[link.target].senders.append(self._run.components[link.source])
        for inlet in self._network.inlets:
            self.running[inlet].senders.append(self.outside)

    def _make_routes(self) -> None:
        network, routers = self._network, []
        for component, route in network.routes.items():
            running, outlet = self.running[component], None
            if network.is_outlet(component):
                self._outlets[component] = Outlet(running, self.outside)
                outlet = self._outlets[component].entrance
                self.outside.senders.append(running)
            steps, diverted = network.steps.get(component, {}), self._plan.diverted.get(component, ())
            routers.append(router := Router(running, route, steps, outlet, diverted))
            running.set_route(router, route.rule)
            running.options = router.options
        for component, running in self.running.items():
            links = running.options.copy()
            for kind, route in component.side_routes().items():
                routers.append(router := Router(running, route, {}, None, ()))
                running.set_side_route(kind, router, route.rule)
                links += router.options
            if network.stocks and any(_reorders(each) for link in links for each in link.capacities()):
                running.listen(Backorders())
        for router in routers:
            for policy in router.policies:
                policy.connect()

    def _why_fixed(self, component: Component) -> str:
        if not hasattr(component, "capacity"):
            return f"{type(component).__name__} has none."
        if component.holds_nobody():
            return "it was built to hold nobody. Give it a capacity in the model first, a Schedule if it starts at 0."
        if component in self._plan.kept_open:
            return f"{self._plan.kept_open[component]} relies on it being always open."
        return ""


def _reorders(capacity: object) -> bool:
    return isinstance(capacity, Level) and capacity.orders is not None
