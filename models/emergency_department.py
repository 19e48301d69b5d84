"""A week in an emergency department, after a day of warm-up.

Triage gives each patient an acuity, and the sickest get the next bed. A patient keeps the bed through assessment,
tests and review, and the same doctors do both assessments and reviews. Some of the least sick give up waiting and
leave unseen. Is the department short of beds, or of doctors?

The figures are made up.
"""

import simkit as sk

SCENARIOS = {"Two more beds": {"beds": 16}, "One more doctor by day": {"day_doctors": 5}}
REPORT = {"every": "3h", "by": "acuity", "within": "30min"}

ARRIVALS = {"00:00": 3, "04:00": 2, "08:00": 6, "10:00": 8, "14:00": 7, "18:00": 7.5, "22:00": 4}  # an hour
ACUITY = {"critical": 0.1, "urgent": 0.5, "minor": 0.4}


def build(beds: int = 14, day_doctors: int = 4, night_doctors: int = 2) -> sk.Model:
    """Day doctors work from 08:00 to midnight. Times are in minutes."""
    bed = sk.Resource("Beds", capacity=beds)
    doctors = sk.Resource("Doctors", capacity=sk.Schedule({"00:00": night_doctors, "08:00": day_doctors}))
    sickest_first = sk.By("acuity", {"critical": 1, "urgent": 2, "minor": 3})
    patience = sk.By("acuity", {"minor": sk.Gamma(mean=150, sd=60), "urgent": None, "critical": None})
    assessing = {"critical": sk.Gamma(mean=40, sd=15), "urgent": sk.Gamma(mean=24, sd=10), "minor": sk.Uniform(8, 20)}

    patients = sk.Arrivals("Patients", rate=sk.Schedule(ARRIVALS), per="1h")
    triage_line = sk.Queue("Triage line", group="Triage")
    triage = sk.Process("Triage nurses", time=sk.Triangular(3, 6, 12), capacity=2, group="Triage")
    set_acuity = sk.Assign("Set acuity", attributes={"acuity": sk.Choice(ACUITY)})
    waiting_room = sk.Queue("Waiting room", priority=sickest_first, patience=patience, renege_to=sk.Exit("Left unseen"))

    take_bed, free_bed = sk.Seize("Take a bed", resource=bed), sk.Release("Free the bed", resource=bed)
    first_wait = sk.Queue("Wait for doctor", priority=sickest_first, group="In a bed")
    assessment = sk.Process(
        "Assessment", time=sk.By("acuity", assessing), needs=doctors, capacity=None, group="In a bed"
    )
    tests = sk.Process("Tests", time=sk.Lognormal(mean=70, sd=30), capacity=None, group="In a bed")
    second_wait = sk.Queue("Wait for review", priority=sickest_first, group="In a bed")
    review = sk.Process("Review", time=sk.Triangular(5, 10, 20), needs=doctors, capacity=None, group="In a bed")

    needs_tests = sk.By("acuity", {"minor": sk.Choice({tests: 0.3, free_bed: 0.7})}, default=tests)
    ward, home = sk.Exit("Admitted"), sk.Exit("Discharged")
    outcome = sk.By("acuity", {"critical": ward, "urgent": sk.Choice({ward: 0.3, home: 0.7}), "minor": home})

    model = sk.Model("Emergency department", duration="8d", warmup="1d", start="00:00")
    model.connect(patients, triage_line, triage, set_acuity, waiting_room, take_bed, first_wait, assessment)
    model.route(assessment, needs_tests)
    model.connect(tests, second_wait, review, free_bed, outcome)
    return model
