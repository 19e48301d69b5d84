"""Two days on a production line that always has orders: cut, weld, inspect, cure in an oven, and pack.

A part starts only when one of a fixed number of cards is free, which limits the work in progress. Buffers are small,
machines break down, some welds are reworked, and the oven takes a batch at a time. Do more cards raise the output,
or only the time that parts spend on the line? What would quicker repairs bring? And what would a second
product cost in output, if the welder had to change over between lots?

A search shares out the 15 buffer places that there is floor for, and chooses the number of cards, so as to ship the
most with 9 parts in 10 through in 80 minutes.

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"More cards": {"cards": 30}, "Quicker repairs": {"repair": 10}, "Two products, in lots of 40": {"lot": 40}}

MEASURES = {"Parts shipped": sk.Measure("Shipped", "entered", better="higher")}
GOALS = [sk.Measure("System", "p90_time").at_most("80min")]
OPTIMIZE = {
    "space": {"cards": range(12, 31), "buffer": range(1, 14), "to_inspect": range(1, 14), "to_pack": range(1, 14)},
    "where": lambda buffer, to_inspect, to_pack, **_: buffer + to_inspect + to_pack == 15,
    "maximize": "Parts shipped",
    "max_runs": 500,
}


def build(
    cards: int = 20, buffer: int = 4, repair: float = 20, to_inspect: int = 3, to_pack: int = 8, lot: int | None = None
) -> sk.Model:
    """`buffer`, `to_inspect` and `to_pack` are the room before the welder, the inspection and the packer.

    `repair` is a machine's mean repair time. With a `lot`, two products take turns, so many at a time.
    Times are in minutes.
    """
    card = sk.Resource("Cards", capacity=cards)
    breakdowns = sk.Failures(after=sk.Exponential(mean="4h"), repair=sk.Gamma(mean=repair, sd=repair / 2))

    products = {"product": sk.Cycle(["bracket"] * lot + ["hinge"] * lot)} if lot else {}
    new_jig = sk.Changeover("product", time=12) if lot else None

    orders = sk.Arrivals("Orders", on_demand=True, attributes=products)
    cutter = sk.Process("Cutter", time=sk.Triangular(2, 2.5, 3.5), failures=breakdowns)
    weld_buffer = sk.Queue("Weld buffer", capacity=buffer, group="Welding")
    weld = sk.Lognormal(mean=3, sd=0.6)
    welder = sk.Process("Welder", time=weld, failures=breakdowns, changeover=new_jig, group="Welding")
    inspection_buffer = sk.Queue("Inspection buffer", capacity=to_inspect, group="Quality")
    inspection = sk.Process("Inspection", time=sk.Uniform(1, 3), group="Quality")
    # The rework rack has no limit. In a loop of small buffers, all can fill and wait on each other for good.
    rework_rack = sk.Queue("Rework rack", group="Quality")
    rework = sk.Process("Rework", time=sk.Gamma(mean=12, sd=5), group="Quality")
    load = sk.Batch("Load oven", size=8, max_wait=30, group="Curing")
    oven = sk.Process("Oven", time=22, group="Curing")
    unload = sk.Unbatch("Unload oven", group="Curing")
    pack_buffer = sk.Queue("Pack buffer", capacity=to_pack, group="Packing")
    packer = sk.Process("Packer", time=sk.Triangular(1, 2, 3), group="Packing")

    model = sk.Model("Production line", duration="52h", warmup="4h")
    model.connect(orders, sk.Seize("Take a card", resource=card), cutter, weld_buffer, welder, inspection_buffer)
    model.connect(inspection_buffer, inspection, sk.Choice({load: 0.9, rework_rack: 0.1}))
    model.connect(rework_rack, rework, inspection_buffer)
    model.connect(load, oven, unload, pack_buffer, packer, sk.Release("Return card", resource=card), sk.Exit("Shipped"))
    return model
