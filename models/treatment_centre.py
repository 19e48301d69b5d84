"""Nelson's treatment centre: 19 hours in an urgent care clinic, which starts empty at 06:00.

Trauma patients are stabilised and then treated. The others register and are examined, and some are then treated.
The clinic is overloaded as published, so patients remain at the end. Which extra place helps most?

From B. L. Nelson, Foundations and Methods of Stochastic Simulation (2013), with the figures of the STARS project's
treat-sim 3.0.0 (MIT licence).
"""

from math import sqrt

import simkit as sk

SCENARIOS = {
    "Second clerk": {"clerks": 2},
    "Second non-trauma cubicle": {"cubicles": 2},
    "Third trauma room": {"trauma_rooms": 3},
}

# Patients in each hour from 06:00, over 30 days.
ARRIVALS = [71, 84, 265, 313, 444, 788, 942, 542, 494, 361, 348, 866, 541, 345, 159, 122, 66, 63]


def build(clerks: int = 1, examination_rooms: int = 3, cubicles: int = 1, trauma_rooms: int = 2) -> sk.Model:
    """Each step has a queue of its own. Times are in minutes."""
    model = sk.Model("Treatment centre", duration="19h", start="06:00")

    def step(name: str, places: int, time: object) -> tuple[sk.Queue, sk.Process]:
        queue = sk.Queue(f"{name} queue", group=name)
        process = sk.Process(name, time=time, capacity=places, group=name)
        model.connect(queue, process)
        return queue, process

    # The source gives variances, and simkit takes standard deviations.
    to_triage, triage = step("Triage", 1, sk.Exponential(mean=3))
    to_registration, registration = step("Registration", clerks, sk.Lognormal(mean=5, sd=sqrt(2)))
    to_examination, examination = step("Examination", examination_rooms, sk.Normal(mean=16, sd=sqrt(3)))
    to_cubicle, cubicle = step("Non-trauma cubicle", cubicles, sk.Lognormal(mean=13.3, sd=sqrt(2)))
    to_trauma_room, trauma_room = step("Trauma room", trauma_rooms, sk.Exponential(mean=90))
    to_trauma_cubicle, trauma_cubicle = step("Trauma cubicle", 1, sk.Lognormal(mean=30, sd=sqrt(4)))

    patients = sk.Arrivals(
        "Patients",
        rate=sk.Schedule.blocks([count / 30 for count in ARRIVALS], every="1h", repeat=True),
        per="1h",
        attributes={"pathway": sk.Choice({"trauma": 0.12, "non-trauma": 0.88})},
    )
    out = sk.Exit("Discharged")

    model.connect(patients, to_triage)
    model.route(triage, sk.By("pathway", {"trauma": to_trauma_room, "non-trauma": to_registration}))
    model.connect(registration, to_examination)
    model.route(examination, sk.Choice({to_cubicle: 0.6, out: 0.4}))
    model.connect(trauma_room, to_trauma_cubicle)
    model.connect([cubicle, trauma_cubicle], out)
    return model
