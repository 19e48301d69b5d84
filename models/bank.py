"""A bank: one line and a few tellers. This is the M/M/c queue, so theory knows its mean wait."""

import simkit as sk

SCENARIOS = {"Four tellers": {"tellers": 4}}


def build(tellers: int = 3) -> sk.Model:
    """Twelve customers an hour each need a teller for ten minutes on average."""
    customers = sk.Arrivals("Customers", rate=12, per="1h")
    line = sk.Queue("Line")
    desks = sk.Process("Tellers", time=sk.Exponential(mean=10), capacity=tellers)

    model = sk.Model("Bank", duration="100h", warmup="4h")
    model.connect(customers, line, desks, sk.Exit("Done"))
    return model
