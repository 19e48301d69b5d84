"""Small random lines that mix every feature that the tables report on."""

import random

import simkit as sk


def random_model(seed):
    chance = random.Random(seed)
    staff = sk.Resource("Staff", capacity=chance.choice([2, sk.Schedule({0: 3, 9: 1, 17: 2})]))
    out = sk.Exit("Out")
    gone = chance.choice([sk.Exit("Gone"), out])

    def time():
        return chance.choice([1, 0.5, sk.Exponential(mean=1.2), sk.Choice({0: 1, 1: 2, 3: 1})])

    def group():
        return chance.choice([None, "A", "B", ["A", "B"]])

    def capacity():
        return chance.choice([1, 2, sk.Schedule({0: 2, 6: 0, 9: 1, 14: 3, 19: 1, 23: 0})])

    def line(name):
        options = chance.choice([{}, {"capacity": 2}, {"patience": time(), "renege_to": gone}, {"when_closed": gone}])
        return sk.Queue(f"{name} line", priority=sk.By("kind", {"a": 0}, default=1), group=group(), **options)

    def process(name):
        failures = sk.Failures(after=sk.Exponential(mean=4), repair=1.5, clock=chance.choice(["working", "calendar"]))
        options = chance.choice(
            [{}, {"needs": staff}, {"needs": {staff: 2}}, {"preempt": "resume"}, {"at_closing": "pause"}]
            + [{"failures": failures}] * 2
        )
        return sk.Process(name, time=time(), capacity=capacity(), group=group(), **options)

    def desk(name):
        return sk.Process(name, time=time(), group=group())

    def two_lines(name):
        server, second = process(name), sk.Queue(f"{name} second", group=group(), patience=2, renege_to=gone)
        onward = chance.choice([second, sk.Assign(f"{name} urgent", attributes={"late": 2})])
        model.connect(*dict.fromkeys([onward, second]), server)
        early = chance.choice([{"patience": time(), "renege_to": onward}] * 3 + [{"when_closed": onward}])
        return [sk.Queue(f"{name} first", group=group(), **early), server]

    model = sk.Model(f"Random {seed}", duration=24, warmup=chance.choice([0, 3]), drain=chance.random() < 0.3)
    stages = [
        two_lines,
        lambda name: [line(name), process(name)],
        lambda name: [line(name), process(name)],
        lambda name: [process(name)],
        lambda name: [line(name), sk.Path(f"{name} walk", time=0.5), desk(name)],
        lambda name: [sk.Path(name, time=time(), capacity=2)],
        lambda name: [sk.Bag(name, time=time(), capacity=capacity(), group=group())],
        lambda name: [sk.Assign(f"{name} mark", attributes={"kind": sk.Cycle(["b", "c"]), "late": 1}), desk(name)],
        lambda name: [sk.Batch(f"{name} tray", size=2, max_wait=2), desk(name), sk.Unbatch(f"{name} unload")],
        lambda name: [sk.Fork(f"{name} fork"), [desk(f"{name}a"), desk(f"{name}b")], sk.Join(f"{name} join")],
    ]
    steps = [step for number in range(3) for step in chance.choice(stages)(f"S{number}")]
    gap = chance.choice([1, sk.Exponential(mean=1)])
    arrivals = sk.Arrivals("In", gap=gap, attributes={"kind": sk.Choice({"a": 1, "b": 2})})
    model.connect(*steps)
    model.route(arrivals, chance.choice([steps[0], sk.FirstOpen(steps[0], gone)]))
    last = sk.Queue("Last", group=group())
    model.connect(steps[-1], last)
    model.route(last, sk.Choice({out: 5, sk.Exit("Scrap", lost=True): 1}))
    return model
