"""A week on a line that makes two sizes of pump, from a milled housing, a turned shaft and two bearings.

One operator loads the mill and the lathe, and does the mill's changeovers. One fitter mends both, and changes the
mill's tool after every 50 housings. Pumps that fail their test are scrapped. Does a second operator raise the output by
more than making each size in longer runs?

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"A second operator": {"operators": 2}, "Runs of 20": {"run": 20}}
REPORT = {"every": "8h", "by": "size"}

CHANGEOVERS = {("small", "large"): 12, ("large", "small"): 20}


def build(operators: int = 1, run: int = 10) -> sk.Model:
    """`run` is how many of one size are made before the next. The line always has orders. Times are in minutes."""
    operator, fitter = sk.Resource("Operator", capacity=operators), sk.Resource("Fitter")
    breakdowns = sk.Failures(sk.Exponential(mean="8h"), sk.Gamma(mean=30, sd=15), needs=fitter)
    tool_change = sk.Failures(50, 10, clock="count", planned=True, needs=fitter, priority=1)
    loading = sk.Step("Load", sk.Triangular(1, 1.5, 2.5), needs=operator)

    orders = sk.Arrivals("Orders", on_demand=True, attributes={"size": sk.Cycle(["small"] * run + ["large"] * run)})
    mill = sk.Process(
        "Mill",
        time=[loading, sk.Step("Cut", sk.By("size", {"small": 3, "large": 4.5}))],
        changeover=sk.Changeover("size", CHANGEOVERS, needs=operator),
        failures=[breakdowns, tool_change],
    )
    lathe = sk.Process("Lathe", time=[loading, sk.Step("Turn", 4)], failures=breakdowns)
    shafts, bearings = sk.Queue("Shafts", capacity=6), sk.Queue("Bearings", capacity=40)
    assembly = sk.Process("Assembly", time=sk.Lognormal(mean=5, sd=1), consumes={shafts: 1, bearings: 2})
    test = sk.Process("Test", time=sk.Uniform(2, 4))

    model = sk.Model("Assembly line", duration="124h", warmup="4h")
    model.connect(sk.Arrivals("Bar stock", on_demand=True), lathe, shafts)
    model.connect(sk.Arrivals("Bearing supply", on_demand=True), sk.Process("Grease", time=2), bearings)
    model.connect(orders, mill, sk.Queue("Housings", capacity=4), assembly, test)
    model.route(test, sk.Choice({sk.Exit("Shipped"): 0.96, sk.Exit("Scrap", lost=True): 0.04}))
    return model
