"""A day at a land border crossing, with a morning and an evening peak.

Travellers join the shortest lane, and booths open by shift. Some are sent to secondary inspection, and some of those
park while their papers are processed. Does a fifth booth at the peaks help more than a bigger parking lot?

The figures are made up. Put your own in data/border_arrivals.csv and data/border_roster.csv.
"""

import simkit as sk

SCENARIOS = {"Fifth booth at the peaks": {"booths": 5}, "Bigger lot": {"spaces": 16}}

# By the hour: an officer at a booth or a desk, a parking space, and the time of a traveller in line.
RATES = {"Booth *": 45, "Secondary desks": 55, "Lot": 2, "Lane *": 15, "Secondary line": 15}
MEASURES = {
    "Cost of the day": sk.Cost(RATES, per="1h", unit="$"),
    "Through primary in 10 min": sk.Measure("Primary", "share_within", within="10min"),
    "Time in secondary": sk.Measure("Secondary", "p90_time"),
}
GOALS = [
    MEASURES["Through primary in 10 min"].at_least(0.8, every="2h"),
    MEASURES["Time in secondary"].at_most("20min"),
]

RESIDENCY = {"citizen": 0.60, "permanent resident": 0.15, "visitor": 0.25}
SPEED = {"fast": 0.7, "slow": 0.3}
INSPECTION = {  # mean minutes at the booth
    ("citizen", "fast"): 0.6,
    ("citizen", "slow"): 1.1,
    ("permanent resident", "fast"): 0.9,
    ("permanent resident", "slow"): 1.5,
    ("visitor", "fast"): 1.4,
    ("visitor", "slow"): 2.4,
}
REFERRED = {"citizen": 0.03, "permanent resident": 0.08, "visitor": 0.20}  # share sent to secondary inspection
PARKED = {"citizen": 30, "permanent resident": 50, "visitor": 80}  # minutes in the lot


def build(booths: int = 4, spaces: int = 12) -> sk.Model:
    """`booths` is how many of the roster's five booths are used, and `spaces` the size of the lot."""
    model = sk.Model("Border crossing", duration="24h", start="00:00", drain=True)

    travellers = sk.Arrivals(
        "Travellers",
        counts=sk.read_schedule("data/border_arrivals.csv"),
        attributes={"residency": sk.Choice(RESIDENCY), "speed": sk.Choice(SPEED)},
    )
    highway, local_road = sk.Entry("Highway"), sk.Entry("Local road")
    model.route(travellers, sk.Choice({highway: 0.8, local_road: 0.2}))

    referrals = sk.Queue("Secondary line", group="Secondary")
    secondary = sk.Process("Secondary desks", time=sk.Gamma(mean=8, sd=4), capacity=3, group="Secondary")
    lot = sk.Bag("Lot", time=sk.By("residency", PARKED), capacity=spaces, group="Parking Lot")
    checkout = sk.Process("Checkout", time=sk.Triangular(2, 4, 8), group="Parking Lot")
    out = sk.Exit("Admitted")

    inspection = sk.By(("residency", "speed"), {kind: sk.Gamma(mean=m, sd=m / 2) for kind, m in INSPECTION.items()})
    decision = sk.By("residency", {kind: sk.Choice({out: 1 - p, referrals: p}) for kind, p in REFERRED.items()})
    lanes: list[sk.Queue] = []
    for n in range(1, booths + 1):
        shifts = sk.read_schedule("data/border_roster.csv", value=f"Booth {n}", gaps="hold")
        # Booth 1 never closes, so its lane takes those left waiting when another does.
        lane = sk.Queue(f"Lane {n}", when_closed=lanes[0] if lanes else None, group="Primary")
        booth = sk.Process(f"Booth {n}", time=inspection, capacity=shifts, group="Primary")
        model.connect(lane, sk.Path(f"Pull up {n}", time="15s"), booth, decision)
        lanes.append(lane)
    model.route([highway, local_road], sk.Shortest(lanes))

    model.connect(referrals, secondary, sk.Choice({out: 0.5, lot: 0.5}))
    model.connect(lot, checkout, out)
    return model
