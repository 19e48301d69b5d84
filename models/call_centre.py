"""A day in a call centre with two skills, sales and support, staffed by the half hour.

Each kind of call goes to its own specialists first, and after ten seconds also to agents trained in both. Callers hang
up when they have waited too long, and each who does is reckoned to cost £8. The centre has promised to answer 85% of
each kind of call within 20 seconds, and falls short. What is the cheapest way to keep the promise: one more
cross-trained agent, one more support specialist, or letting calls overflow at once? And what would a roster of real
shifts cost, if it also had to answer 80% of each kind in every half hour?

The figures are made up.
"""

import simkit as sk

WAGES = {"sales": 20, "support": 20, "cross_trained": 23}
TEAMS = {"Sales agents": "sales", "Support agents": "support", "Cross-trained agents": "cross_trained"}
RATES = {name: WAGES[team] for name, team in TEAMS.items()}

ANSWERED = sk.Measure("On hold", "share_within", within="20s")
MEASURES = {"Cost of the day": sk.Cost(RATES, per="1h", each={"Hung up": 8}, unit="£")}
GOALS = [ANSWERED.at_least(0.85, by="skill")]
REPORT = {"every": "30min", "within": "20s"}

# For each half hour from 08:00 to 18:00: calls expected, and specialists on duty.
CALLS = [40, 55, 75, 90, 100, 100, 95, 85, 75, 70, 75, 85, 90, 85, 80, 70, 60, 55, 45, 35]
SALES = [3, 3, 4, 5, 5, 5, 5, 4, 4, 4, 4, 4, 5, 4, 4, 4, 3, 3, 3, 2]
SUPPORT = [6, 8, 10, 12, 13, 13, 13, 12, 10, 9, 10, 11, 12, 12, 11, 10, 9, 8, 7, 6]

EVERY_HALF_HOUR = ANSWERED.at_least(0.8, every="30min", by="skill")
SHIFTS = {
    "early": sk.Shift("08:00", "8h", breaks={"4h30min": "30min"}),
    "middle": sk.Shift("09:00", "8h", breaks={"4h": "30min"}),
    "late": sk.Shift("10:00", "8h", breaks={"2h": "30min"}),
    "opening": sk.Shift("08:00", "4h"),
    "morning": sk.Shift("09:00", "4h"),
    "midday": sk.Shift("09:30", "6h"),
    "closing": sk.Shift("14:00", "4h"),
}
# A roster that sk.roster found. Run this file with Python to search again.
ROSTER = {
    "sales": {"opening": 2, "midday": 3, "closing": 2},
    "support": {"early": 3, "middle": 1, "late": 4, "opening": 3, "morning": 3},
    "cross_trained": {"early": 4, "middle": 1, "late": 2, "morning": 1, "closing": 3},
}

SCENARIOS = {
    "One more cross-trained": {"cross_trained": 3},
    "One more in support": {"extra_support": 1},
    "Overflow at once": {"overflow_after": "0s"},
    "Rostered": {team: sum(count * SHIFTS[shift] for shift, count in own.items()) for team, own in ROSTER.items()},
}


def build(
    cross_trained: int | sk.Schedule = 2,
    extra_support: int = 0,
    overflow_after: str = "10s",
    sales: sk.Schedule | None = None,
    support: sk.Schedule | None = None,
) -> sk.Model:
    """The lines close at 18:00, and agents stay on for those who are still waiting. Times are in minutes.

    A schedule for `sales` or `support` takes the place of today's.
    """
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
    sales = sales or sk.Schedule.blocks(SALES, every="30min")
    support = support or sk.Schedule.blocks([agents + extra_support for agents in SUPPORT], every="30min")
    sales_agents = sk.Process("Sales agents", time=talk, capacity=sales)
    support_agents = sk.Process("Support agents", time=talk, capacity=support)
    both = sk.Process("Cross-trained agents", time=talk, capacity=cross_trained)

    model = sk.Model("Call centre", duration="10h", start="08:00", drain=True)
    model.route(calls, sk.By("skill", {"sales": sales_line, "support": support_line}))
    model.route(sales_line, sk.FirstOpen(sales_agents, sk.After(overflow_after, both)))
    model.route(support_line, sk.FirstOpen(support_agents, sk.After(overflow_after, both)))
    model.connect([sales_agents, support_agents, both], sk.Exit("Answered"))
    return model


if __name__ == "__main__":
    print(sk.roster(build, WAGES, shifts=SHIFTS, goals=EVERY_HALF_HOUR))
