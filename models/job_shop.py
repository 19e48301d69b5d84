"""A job shop that works round the clock for four weeks, where each type of job has its own itinerary.

Shafts, gears and housings visit the same machines in different orders, and gears go to the mill twice. A mill must be
set up again whenever the type changes. Does it pay to buy a third mill, or is it enough to take the shortest job first?

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"Third mill": {"mills": 3}, "Shortest job first": {"shortest_first": True}}

MIX = {"shaft": 0.45, "gear": 0.30, "housing": 0.25}
ROUTES = {
    "shaft": ["Saw", "Lathe", "Grinder"],
    "gear": ["Saw", "Lathe", "Mill", "Grinder", "Mill"],
    "housing": ["Mill", "Drill", "Grinder"],
}
MINUTES = {  # the mean time of one visit
    "Saw": {"shaft": 15, "gear": 20},
    "Lathe": {"shaft": 60, "gear": 40},
    "Mill": {"gear": 35, "housing": 80},
    "Drill": {"housing": 70},
    "Grinder": {"shaft": 25, "gear": 15, "housing": 30},
}


def build(mills: int = 2, shortest_first: bool = False) -> sk.Model:
    """Two jobs come in an hour. With `shortest_first`, each queue is sorted by the mean time at its machine."""
    machines = {"Saw": 1, "Lathe": 2, "Mill": mills, "Drill": 1, "Grinder": 1}
    model = sk.Model("Job shop", duration="30d", warmup="2d")
    jobs = sk.Arrivals("Jobs", rate=2, per="1h", attributes={"type": sk.Choice(MIX)})

    queues, stations = {}, []
    for name, means in MINUTES.items():
        queues[name] = sk.Queue(f"{name} queue", priority=sk.By("type", means) if shortest_first else None, group=name)
        time = sk.By("type", {kind: sk.Gamma(mean=mean, sd=mean / 3) for kind, mean in means.items()})
        setup = sk.Changeover("type", time=10) if name == "Mill" else None
        stations.append(sk.Process(name, time=time, capacity=machines[name], changeover=setup, group=name))
        model.connect(queues[name], stations[-1])

    done = sk.Exit("Finished")
    itinerary = sk.Itinerary(
        "type", {kind: [*(queues[name] for name in route), done] for kind, route in ROUTES.items()}
    )
    model.route([jobs, *stations], itinerary)
    return model
