"""Small random works that mix the features that write steps, parts, stock, trips and a starting state to the log."""

import random

import pandas as pd

import simkit as sk


def random_factory(seed):
    chance = random.Random(seed)
    model = sk.Model(f"Works {seed}", duration=24, warmup=chance.choice([0, 0, 3]))
    staff = sk.Resource("Staff", capacity=chance.choice([1, sk.Schedule({0: 2, 9: 1, 17: 2})]))

    def cart(name):
        return sk.Resource(f"{name} cart", capacity=2, home="A", travel={("A", "B"): 1.5})

    def time():
        return chance.choice([1, 0.5, sk.Exponential(mean=1.2), sk.Choice({0: 1, 1: 2, 3: 1})])

    def group():
        return chance.choice([None, "A", "B", ["A", "B"]])

    def line(name):
        start = chance.choice(
            [None, None, sk.Initial(2, attributes={"kind": "a"}), pd.DataFrame({"elapsed": [5, 0], "kind": "b"})]
        )
        return sk.Queue(f"{name} line", group=group(), capacity=chance.choice([None, 3]), initial=start)

    def machine(name, **given):
        needs = chance.choice([None, staff])
        stops = [
            sk.Failures(sk.Exponential(mean=4), 1.5, clock=chance.choice(["working", "calendar"]), needs=needs),
            sk.Failures(2, 1, clock="count", planned=chance.random() < 0.7, needs=needs),
        ]
        extras = {
            "time": [sk.Step("Load", time(), needs=needs), sk.Step("Run", time())],
            "wrap_up": chance.choice([time(), sk.Step("Clean", time(), needs=needs)]),
            "changeover": sk.Changeover("kind", time(), needs=needs),
            "failures": chance.sample(stops, chance.choice([1, 2])),
            "at_closing": "pause",
        }
        options = {"time": time()} | {key: value for key, value in extras.items() if chance.random() < 0.4}
        capacity = chance.choice([1, 2, sk.Schedule({0: 2, 6: 0, 9: 1, 14: 3, 19: 1})])
        return sk.Process(name, capacity=capacity, group=group(), **options, **given)

    def assembly(name):
        store = sk.Queue(f"{name} store", group=group())
        lathe = sk.Process(f"{name} lathe", time=0.5, group=group())
        model.connect(sk.Arrivals(f"{name} blanks", gap=0.7, attributes={"kind": "part"}), lathe, store)
        return [line(name), machine(name, consumes={store: chance.choice([1, 2])})]

    def splitting(name):
        offcuts = sk.Queue(f"{name} offcuts", capacity=3, group=group())
        model.connect(offcuts, sk.Process(f"{name} shredder", time=time()), sk.Exit(f"{name} skip"))
        return [line(name), machine(name, produces={offcuts: 2})]

    def lanes(name):
        first, merge = line(name), sk.Queue(f"{name} merge")
        queues = [sk.Queue(f"{name} lane {number}", group=group()) for number in range(2)]
        for number, queue in enumerate(queues):
            model.connect(queue, machine(f"{name} booth {number}"), merge)
        model.route(first, sk.Shortest(queues, switch=2))
        return first, merge

    def overflow(name):
        first, merge, own, flex = line(name), sk.Queue(f"{name} merge"), machine(name), machine(f"{name} flex")
        model.route(first, sk.FirstOpen(own, sk.After(time(), flex)))
        model.connect([own, flex], merge)
        return first, merge

    def chain(steps):
        model.connect(*steps)
        return steps[0], steps[-1]

    def stock(name):
        return sk.Stock(f"{name} stock", initial=3, reorder_at=1, up_to=5, lead_time=time())

    def tray(name):
        return [
            sk.Batch(f"{name} tray", size=2),
            sk.Process(name, time=time(), wrap_up=time()),
            sk.Unbatch(f"{name} unload"),
        ]

    stages = [
        *[lambda name: chain([line(name), machine(name)])] * 3,
        lambda name: chain(assembly(name)),
        lambda name: chain(splitting(name)),
        lambda name: chain(tray(name)),
        lambda name: chain([line(name), machine(name, consumes={stock(name): 1.5})]),
        lambda name: chain(
            [line(name), sk.Transport(name, needs=cart(name), origin="A", destination="B", load=time())]
        ),
        lambda name: chain([line(name), sk.Conveyor(name, length=3, speed=2, spacing=1)]),
        lambda name: chain(
            [line(name), sk.Process(name, time=time(), capacity=2, needs=cart(name), at=chance.choice("AB"))]
        ),
        lanes,
        overflow,
    ]
    last = sk.Arrivals(
        "In", gap=chance.choice([1, sk.Exponential(mean=1)]), attributes={"kind": sk.Choice({"a": 1, "b": 2})}
    )
    for number in range(3):
        first, onward = chance.choice(stages)(f"S{number}")
        model.connect(last, first)
        last = onward
    model.route(last, sk.Choice({sk.Exit("Out"): 5, sk.Exit("Scrap", lost=True): 1}))
    return model
