"""The models in models/, each against a hand-written twin that reads the same figures."""

from functools import cache
from math import sqrt
from pathlib import Path

import pandas as pd
import simpy

from models import bank, border_crossing, call_centre, emergency_department, job_shop, production_line, treatment_centre

from .features import with_repairs
from .twin import Case

DATA = Path(border_crossing.__file__).parent / "data"


def bank_by_hand(twin, duration):
    tellers = twin.station("Tellers", 3, line="Line")
    twin.arrivals(lambda entity: twin.serve(entity, tellers, twin.rng.expovariate(1 / 10)), 12 / 60)
    return twin.run(duration, warmup=240)


def treatment_by_hand(twin, duration):
    start_treatment_centre(twin)
    return twin.run(duration)


def start_treatment_centre(twin):
    rng, station = twin.rng, twin.station
    triage, registration, examination = station("Triage"), station("Registration"), station("Examination", 3)
    cubicle, room, trauma_cubicle = station("Non-trauma cubicle"), station("Trauma room", 2), station("Trauma cubicle")

    def life(entity):
        yield from twin.serve(entity, triage, rng.expovariate(1 / 3))
        if rng.random() < 0.12:
            yield from twin.serve(entity, room, rng.expovariate(1 / 90))
            yield from twin.serve(entity, trauma_cubicle, twin.lognormal(30, 2))
            return
        yield from twin.serve(entity, registration, twin.lognormal(5, sqrt(2)))
        yield from twin.serve(entity, examination, rng.gauss(16, sqrt(3)))
        if rng.random() < 0.6:
            yield from twin.serve(entity, cubicle, twin.lognormal(13.3, sqrt(2)))

    twin.varying_arrivals(life, [count / 30 / 60 for count in treatment_centre.ARRIVALS], 60)


@cache
def border_tables():
    """Read once, as simkit remembers a small file that has not changed."""
    return pd.read_csv(DATA / "border_arrivals.csv"), pd.read_csv(DATA / "border_roster.csv")


def border_by_hand(twin, duration):
    env, rng, figures = twin.env, twin.rng, border_crossing
    counts, roster = border_tables()
    booths = [twin.station(f"Booth {n}", line=f"Lane {n}") for n in range(1, 5)]
    desks, lot = twin.station("Secondary desks", 3, line="Secondary line"), twin.station("Lot", 12)
    checkout, closing = twin.station("Checkout"), {booth: env.event() for booth in booths}
    staffed = []

    def shifts():
        for row in roster.to_dict("records"):
            yield env.timeout(int(row["from"][:2]) * 60 + int(row["from"][3:]) - env.now)
            for booth in staffed:
                if not row[booth.name]:
                    closing[booth].succeed()
                    closing[booth] = env.event()
            staffed[:] = [booth for booth in booths if row[booth.name]]

    def life(entity):
        residency, speed = twin.pick(figures.RESIDENCY), twin.pick(figures.SPEED)
        twin.record(entity, "Highway" if rng.random() < 0.8 else "Local road", env.now)
        booth = min(staffed, key=lambda booth: (len(booth.queue), booth.count))
        while True:
            joined = env.now
            with booth.request() as turn:
                outcome = yield turn | closing[booth]
                called = twin.record(entity, booth.line, joined)
                if turn not in outcome:
                    booth = booths[0]
                    continue
                yield env.timeout(0.25)
                began = twin.record(entity, f"Pull up {booth.name[-1]}", called)
                mean = figures.INSPECTION[residency, speed]
                yield env.timeout(twin.gamma(mean, mean / 2))
                referred = twin.record(entity, booth.name, began)
                break
        if rng.random() >= figures.REFERRED[residency]:
            return
        with desks.request() as turn:
            yield turn
            began = twin.record(entity, desks.line, referred)
            yield env.timeout(twin.gamma(8, 4))
            if space := rng.random() < 0.5 and lot.request():
                yield space
            parked = twin.record(entity, desks.name, began)
        if space:
            yield env.timeout(figures.PARKED[residency])
            with checkout.request() as turn:
                yield turn
                lot.release(space)
                began = twin.record(entity, "Lot", parked)
                yield env.timeout(rng.triangular(2, 8, 4))
                twin.record(entity, "Checkout", began)

    def source():
        times = [30 * (block + rng.random()) for block, count in enumerate(counts["travellers"]) for _ in range(count)]
        for entity, time in enumerate(sorted(times)):
            yield env.timeout(max(0, time - env.now))
            env.process(life(entity))

    env.process(shifts())
    env.process(source())
    return twin.run(None)


def calls_by_hand(twin, duration):
    env, rng, both = twin.env, twin.rng, twin.station("Cross-trained agents", 2)
    sales = twin.station("Sales agents", 4, line="Sales line")
    support = twin.station("Support agents", 10, line="Support line")
    twin.shifts(sales, call_centre.SALES, 30, repeat=False)
    twin.shifts(support, call_centre.SUPPORT, 30, repeat=False)

    def life(entity):
        own, patience, talk = (sales, 2, (4, 2)) if rng.random() < 0.35 else (support, 4, (5.5, 4))
        rang, turns = env.now, {own: own.request()}
        hangs_up = env.timeout(rng.expovariate(1 / patience))
        if not turns[own].triggered:
            yield env.any_of([turns[own], hangs_up, env.timeout(10 / 60)])
            if not (turns[own].triggered or hangs_up.processed):
                turns[both] = both.request()
        yield env.any_of([*turns.values(), hangs_up])
        answered = twin.record(entity, own.line, rang)
        team = next((team for team, turn in turns.items() if turn.triggered), None)
        for other, turn in turns.items():
            if other is not team:
                turn.cancel()
                other.release(turn)
        if team:
            yield env.timeout(twin.lognormal(*talk))
            team.release(turns[team])
            twin.record(entity, team.name, answered)

    twin.varying_arrivals(life, [calls / 30 for calls in call_centre.CALLS], 30, until=duration)
    return twin.run(None)


def emergency_by_hand(twin, duration):
    env, rng, figures = twin.env, twin.rng, emergency_department
    nurses, beds = twin.station("Triage nurses", 2, line="Triage line"), simpy.PriorityResource(env, 14)
    doctors = simpy.PriorityResource(env, 2)
    twin.shifts(doctors, [2, 4, 4], 480)
    ranks = {"critical": 1, "urgent": 2, "minor": 3}

    def see_doctor(entity, rank, line, step, time):
        asked = env.now
        with doctors.request(priority=rank) as turn:
            yield turn
            began = twin.record(entity, line, asked)
            yield env.timeout(time)
            twin.record(entity, step, began)

    def life(entity):
        yield from twin.serve(entity, nurses, rng.triangular(3, 12, 6))
        rank, seated = ranks[twin.pick(figures.ACUITY)], env.now
        with beds.request(priority=rank) as bed:
            yield bed | env.timeout(twin.gamma(150, 60)) if rank == 3 else bed
            twin.record(entity, "Waiting room", seated)
            if not bed.triggered:
                return
            time = twin.gamma(40, 15) if rank == 1 else twin.gamma(24, 10) if rank == 2 else rng.uniform(8, 20)
            yield from see_doctor(entity, rank, "Wait for doctor", "Assessment", time)
            if rank < 3 or rng.random() < 0.3:
                sent = env.now
                yield env.timeout(twin.lognormal(70, 30))
                twin.record(entity, "Tests", sent)
                yield from see_doctor(entity, rank, "Wait for review", "Review", rng.triangular(5, 20, 10))
        twin.record(entity, "Admitted" if rank == 1 or (rank == 2 and rng.random() < 0.3) else "Discharged", env.now)

    hourly = [[rate for at, rate in figures.ARRIVALS.items() if int(at[:2]) <= hour][-1] for hour in range(24)]
    twin.varying_arrivals(life, [rate / 60 for rate in hourly], 60)
    return twin.run(duration, warmup=1440)


def job_shop_by_hand(twin, duration):
    env, counts = twin.env, {"Saw": 1, "Lathe": 2, "Mill": 2, "Drill": 1, "Grinder": 1}
    machines = {name: twin.station(name, count) for name, count in counts.items()}
    idle_mills = [None, None]  # what each is set up for

    def life(entity):
        kind = twin.pick(job_shop.MIX)
        for name in job_shop.ROUTES[kind]:
            mean, arrived = job_shop.MINUTES[name][kind], env.now
            time = twin.gamma(mean, mean / 3)
            if name != "Mill":
                yield from twin.serve(entity, machines[name], time)
                continue
            with machines[name].request() as turn:
                yield turn
                began = twin.record(entity, "Mill queue", arrived)
                last = idle_mills.pop(idle_mills.index(kind) if kind in idle_mills else 0)
                yield env.timeout(time + (0 if last in (kind, None) else 10))
                idle_mills.append(kind)
                twin.record(entity, name, began)

    twin.arrivals(life, 2 / 60)
    return twin.run(duration, warmup=2880)


def production_by_hand(twin, duration):
    env, rng, cards = twin.env, twin.rng, simpy.Resource(twin.env, 20)
    rooms = {"Cutter": 1, "Weld buffer": 4, "Welder": 1, "Inspection buffer": 3, "Inspection": 1, "Rework rack": 20}
    rooms |= {"Rework": 1, "Load oven": 8, "Oven": 1, "Unload oven": 8, "Pack buffer": 8, "Packer": 1}
    places = {name: twin.station(name, room) for name, room in rooms.items()}
    cutting, welding = (with_repairs(lambda: rng.expovariate(1 / 240), lambda: twin.gamma(20, 10)) for _ in range(2))
    loading, full, cured = [], env.event(), env.event()

    class Part:
        def __init__(self, entity):
            self.entity, self.at, self.turn, self.since = entity, None, None, 0

        def move(self, to, time=0):
            """Keep the present place until the next is free, then work there."""
            turn = places[to].request()
            yield turn
            self.leave()
            self.at, self.turn, self.since = to, turn, env.now
            if time:
                yield env.timeout(time)

        def leave(self):
            if self.at:
                twin.record(self.entity, self.at, self.since)
            if self.turn:
                places[self.at].release(self.turn)

    def bake():
        nonlocal full, cured
        yield full | env.timeout(30)
        with places["Oven"].request() as turn:
            yield turn
            batch, done, full, cured = loading.copy(), cured, env.event(), env.event()
            loading.clear()
            for part in batch:
                part.leave()
                part.at, part.turn, part.since = "Oven", None, env.now
            yield env.timeout(22)
            done.succeed()

    def life(part, card):
        yield env.timeout(cutting(rng.triangular(2, 3.5, 2.5)))
        yield from part.move("Weld buffer")
        yield from part.move("Welder", welding(twin.lognormal(3, 0.6)))
        while True:
            yield from part.move("Inspection buffer")
            yield from part.move("Inspection", rng.uniform(1, 3))
            if rng.random() < 0.9:
                break
            yield from part.move("Rework rack")
            yield from part.move("Rework", twin.gamma(12, 5))
        yield from part.move("Load oven")
        loading.append(part)
        if len(loading) == 1:
            env.process(bake())
        elif len(loading) == 8:
            full.succeed()
        yield cured
        yield from part.move("Unload oven")
        yield from part.move("Pack buffer")
        yield from part.move("Packer", rng.triangular(1, 3, 2))
        part.leave()
        cards.release(card)

    def orders():
        entity = 0
        while True:
            card, part = cards.request(), Part(entity := entity + 1)
            yield card
            yield from part.move("Cutter")
            env.process(life(part, card))

    env.process(orders())
    return twin.run(duration, warmup=240)


def shipped(module, by_hand, longer=None):
    """The short run is the model as shipped, and the long one lasts `longer` times that."""

    def model(duration):
        built = module.build()
        built.duration = duration
        return built

    duration = module.build().duration
    return Case(model, by_hand, short=duration, long=longer and duration * longer)


CASES = {
    "bank": shipped(bank, bank_by_hand, 10),
    "treatment-centre": shipped(treatment_centre, treatment_by_hand, 30),
    "border-crossing": shipped(border_crossing, border_by_hand),
    "call-centre": shipped(call_centre, calls_by_hand),
    "emergency-department": shipped(emergency_department, emergency_by_hand, 5),
    "job-shop": shipped(job_shop, job_shop_by_hand, 5),
    "production-line": shipped(production_line, production_by_hand, 5),
}
