"""Two years of an outpatient waiting list with a backlog, a weekly clinic and an 18-week target.

The list starts with 1,200 patients, who have already waited up to 30 weeks. Urgent referrals go first, a few patients
leave the list unseen, and the clinic is closed over Christmas. Is a larger clinic enough to meet the target, or does it
take an extra Saturday clinic for the first six months too?

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"Six more slots": {"slots": 67}, "Six more, and Saturdays": {"slots": 67, "saturday_slots": 20}}
REPORT = {"every": "month", "by": "urgency", "within": "18w"}

CLOSED = ["2027-12-22", "2027-12-29", "2028-12-27"]


def build(slots: int = 61, saturday_slots: int = 0, backlog: int = 1200) -> sk.Model:
    """A slot is one place for the hour of the clinic. Times are in weeks."""
    urgency = sk.Choice({"urgent": 0.15, "routine": 0.85})
    referrals = sk.Arrivals("Referrals", rate=58, per="1w", attributes={"urgency": urgency})
    waiting_list = sk.Queue(
        "Waiting list",
        initial=sk.Initial(backlog, {"urgency": "routine", "elapsed": sk.Triangular(0, 0, 30)}),
        priority=sk.By("urgency", {"urgent": 1, "routine": 2}),
        patience=sk.Exponential(mean=400),
        renege_to=sk.Exit("Left unseen"),
    )
    wednesdays = sk.Shift("09:00", "1h", days="Wed").except_on(CLOSED)
    saturdays = sk.Shift("09:00", "1h", days="Sat").between("2027-01-04", "2027-07-04")
    clinic = sk.Process("Clinic", time="1h", capacity=slots * wednesdays + saturday_slots * saturdays)

    model = sk.Model("Waiting list", duration="104w", time_unit="w", start="2027-01-04 00:00")
    model.connect(referrals, waiting_list, clinic, sk.Exit("Seen"))
    return model
