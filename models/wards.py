"""Half a year on three hospital wards that start full, and overflow into each other.

A patient waits in the emergency department for a bed on the right ward. After four hours, any ward with a free bed
will do. Those who are in a bed at the start are part of the way through their stays, so no warm-up is needed. Do four
more medical beds shorten the wait by more than half a day off every stay would?

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"Four more medical beds": {"medical_beds": 52}, "Stays half a day shorter": {"days_saved": 0.5}}
REPORT = {"every": "1w", "by": "specialty", "within": "6h"}

ADMISSIONS = {"Medical": 8, "Surgical": 5, "Elderly care": 2}  # a day
STAY = {"Medical": 5.5, "Surgical": 4, "Elderly care": 11}  # days, on average


def build(medical_beds: int = 48, days_saved: float = 0, overflow_after: str = "4h") -> sk.Model:
    """Times are in hours."""
    beds = {"Medical": medical_beds, "Surgical": 24, "Elderly care": 24}
    hours = {name: 24 * (days - days_saved) for name, days in STAY.items()}
    stay = sk.By("specialty", {name: sk.Lognormal(mean=mean, sd=mean) for name, mean in hours.items()})
    wards = {
        name: sk.Bag(name, time=stay, capacity=count, initial=sk.Initial(count, {"specialty": name}), group="Wards")
        for name, count in beds.items()
    }
    any_ward = sk.After(overflow_after, sk.FirstOpen(*wards.values()))
    to_a_bed = sk.By("specialty", {name: sk.FirstOpen(ward, any_ward) for name, ward in wards.items()})

    mix = {"specialty": sk.Choice(ADMISSIONS)}
    patients = sk.Arrivals("Admissions", rate=sum(ADMISSIONS.values()), per="1d", attributes=mix)
    # One who waits for a medical bed does not hold up those behind, who may need a surgical one.
    waiting = sk.Queue("Waiting for a bed", in_order=False)

    model = sk.Model("Wards", duration="26w", time_unit="h")
    model.connect(patients, waiting, to_a_bed, sk.Exit("Discharged"))
    return model
