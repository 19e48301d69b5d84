"""A day in a call centre with two skills, sales and support, staffed by the half hour.

Each kind of call goes to its own specialists first, and after ten seconds also to agents trained in both. Callers hang
up when they have waited too long. The goal is to answer 80% of calls within 20 seconds. Do two more
cross-trained agents get nearer to it than two more support specialists?

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"Two more cross-trained": {"cross_trained": 4}, "Two more in support": {"extra_support": 2}}
REPORT = {"every": "30min", "within": "20s"}

# For each half hour from 08:00 to 18:00: calls expected, and specialists on duty.
CALLS = [40, 55, 75, 90, 100, 100, 95, 85, 75, 70, 75, 85, 90, 85, 80, 70, 60, 55, 45, 35]
SALES = [3, 3, 4, 5, 5, 5, 5, 4, 4, 4, 4, 4, 5, 4, 4, 4, 3, 3, 3, 2]
SUPPORT = [6, 8, 10, 12, 13, 13, 13, 12, 10, 9, 10, 11, 12, 12, 11, 10, 9, 8, 7, 6]


def build(cross_trained: int = 2, extra_support: int = 0, overflow_after: str = "10s") -> sk.Model:
    """The lines close at 18:00, and agents stay on for those who are still waiting. Times are in minutes."""
    calls = sk.Arrivals(
        "Calls",
        rate=sk.Schedule.blocks(CALLS, every="30min"),
        per="30min",
        attributes={"skill": sk.Choice({"sales": 0.35, "support": 0.65})},
    )
    hung_up = sk.Exit("Hung up")
    sales_line = sk.Queue("Sales line", patience=sk.Exponential(mean=2), renege_to=hung_up, group="On hold")
    support_line = sk.Queue("Support line", patience=sk.Exponential(mean=4), renege_to=hung_up, group="On hold")

    talk = sk.By("skill", {"sales": sk.Lognormal(mean=4, sd=2), "support": sk.Lognormal(mean=5.5, sd=4)})
    sales_roster = sk.Schedule.blocks(SALES, every="30min")
    support_roster = sk.Schedule.blocks([agents + extra_support for agents in SUPPORT], every="30min")
    sales = sk.Process("Sales agents", time=talk, capacity=sales_roster)
    support = sk.Process("Support agents", time=talk, capacity=support_roster)
    both = sk.Process("Cross-trained agents", time=talk, capacity=cross_trained)

    model = sk.Model("Call centre", duration="10h", start="08:00", drain=True)
    model.route(calls, sk.By("skill", {"sales": sales_line, "support": support_line}))
    model.route(sales_line, sk.FirstOpen(sales, sk.After(overflow_after, both)))
    model.route(support_line, sk.FirstOpen(support, sk.After(overflow_after, both)))
    model.connect([sales, support, both], sk.Exit("Answered"))
    return model
