"""Small models for the tests of plots and reports."""

import simkit as sk
from simkit.reporting.report.findings import findings
from simkit.reporting.scenario import scenarios_of


def line(*steps, arrivals, name="Line model", **options):
    model = sk.Model(name, **options)
    model.connect(arrivals, *steps, sk.Exit("Out"))
    return model


def bank(tellers=2, kinds=("private", "business"), queue="Line", **options):
    kind = sk.Choice(dict.fromkeys(kinds, 1))
    return line(
        sk.Queue(queue, group="Hall"),
        sk.Process("Tellers", time=sk.Exponential(mean=5), capacity=tellers, group="Hall"),
        arrivals=sk.Arrivals("Customers", rate=20, per="1h", attributes={"kind": kind}),
        **{"name": "Bank", "duration": "2h", "start": "09:00", **options},
    )


def three_jobs(**options):
    """Three entities at time 0, each served for 4: they wait 0, 4 and 8."""
    arrivals = sk.Arrivals("In", times=[0, 0, 0], attributes={"kind": sk.Cycle(["a", "a", "b"])})
    return line(sk.Queue("Line"), sk.Process("Desk", time=4), arrivals=arrivals, **{"duration": 16, **options})


def said(source, **options):
    """The opening sentences, by topic."""
    if isinstance(source, sk.Model):
        source = sk.run(source)
    return {each.topic: each.text.replace("\xa0", " ") for each in findings(scenarios_of(source, **options)[0])}
