import pytest

import simkit as sk


def test_the_time_of_the_manuals_press_is_accounted_for():
    """It works 5, changes ink for 2, works 5 and 2, is down for 10, and works 3. The last job is scrapped."""
    press = sk.Process("Press", time=5, changeover=sk.Changeover("ink", 2), failures=sk.Failures(after=14, repair=10))
    jobs = sk.Arrivals("Jobs", times=[0, 0, 0], attributes={"ink": sk.Cycle(["red", "blue", "blue"])})
    model, out = sk.Model("Print shop", duration=30), sk.Exit("Out")
    model.connect(jobs, sk.Queue("Tray"), press)
    model.route(press, sk.Cycle([out, out, sk.Exit("Scrap", lost=True)]))
    shares = sk.run(model).summary().loc["Press", ["utilization", "setup", "down", "oee"]]
    assert shares.tolist() == pytest.approx([17 / 30, 2 / 30, 10 / 30, 1 / 3])
