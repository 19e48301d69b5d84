"""Small models for the tests of plots and reports."""

import html
import re

import simkit as sk
from simkit.reporting.report.findings import findings
from simkit.reporting.report.together import together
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


def plaza(lanes, *, rate=0.8, **options):
    """Cars join the shortest lane, each of which has its own booth."""
    model = sk.Model("Plaza", **{"duration": 120, **options})
    queues, out = [sk.Queue(f"Lane {n}", group="Tolls") for n in range(1, lanes + 1)], sk.Exit("Out")
    for n, queue in enumerate(queues, 1):
        model.connect(queue, sk.Process(f"Booth {n}", time=sk.Exponential(mean=1), group="Tolls"), out)
    model.route(sk.Arrivals("Cars", rate=rate * lanes), sk.Shortest(queues))
    return model


def words(page):
    """The text of a page, without its animation."""
    source = re.sub(r'srcdoc="[^"]*"|<style>.*?</style>', "", page.read_text(encoding="utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", source)).replace("\N{WORD JOINER}", "").split())


def shown(source, **options):
    """The scenarios as a report shows them."""
    return [together(each) for each in scenarios_of(source, **options)]


def said(source, **options):
    """The opening sentences, by topic."""
    if isinstance(source, sk.Model):
        source = sk.run(source)
    return {each.topic: each.text.replace("\xa0", " ") for each in findings(shown(source, **options)[0])}
