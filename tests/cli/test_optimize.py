from pathlib import Path

MODEL = """\
import simkit as sk

MEASURES = {"Cost": sk.Cost({"Desk": 1, "Line": 2}, per=1)}
GOALS = [sk.Measure("Line").at_most(3)]
OPTIMIZE = {"space": {"desks": range(1, 7), "time": [4, 5]}, "minimize": "Cost", "max_runs": 100}

def build(desks, time=4):
    model = sk.Model("Shop", duration=30)
    desk = sk.Process("Desk", time=time, capacity=desks)
    model.connect(sk.Arrivals("In", times=[0] * 6), sk.Queue("Line"), desk, sk.Exit("Out"))
    return model
"""


def test_optimize_prints_the_answer_and_writes_a_report(simkit):
    Path("shop.py").write_text(MODEL)
    assert "desks=3, time=4 has the lowest Cost" in simkit("optimize", "shop.py")
    assert "desks=3, time=4 has the lowest Cost" in Path("reports/shop-search/report.html").read_text(encoding="utf-8")
    assert "desks=6 has the lowest" in simkit("optimize", "shop.py", "--set", "time=20", "--max-runs", "60")


def test_the_search_and_the_report_of_one_file_stand_side_by_side(simkit):
    Path("shop.py").write_text(MODEL)
    simkit("report", "shop.py", "--set", "desks=2", "--replications", "2")
    before = Path("reports/shop/report.html").read_bytes()
    simkit("optimize", "shop.py")
    assert Path("reports/shop/report.html").read_bytes() == before
    index = Path("reports/index.html").read_text(encoding="utf-8")
    assert 'href="shop/report.html"' in index and 'href="shop-search/report.html"' in index
    assert 'href="../index.html"' in Path("reports/shop-search/report.html").read_text(encoding="utf-8")


def test_a_file_that_asks_for_no_search_is_told_how(simkit):
    Path("shop.py").write_text(MODEL.replace("OPTIMIZE", "OTHER"))
    assert "Add OPTIMIZE" in simkit("optimize", "shop.py", status=1)


def test_measures_and_goals_are_checked_and_saved_with_the_report(simkit):
    import simkit as sk

    Path("shop.py").write_text(MODEL)
    simkit("report", "shop.py", "--set", "desks=2", "--replications", "2")
    saved = sk.load("reports/shop/results.parquet")
    assert (saved.goals["verdict"].tolist(), saved.breakdown("Cost")["mean"].sum()) == (["missed"], 108)
    Path("shop.py").write_text(MODEL.replace('{"Desk"', '{"Desks"'))
    assert "Desks" in simkit("report", "shop.py", "--set", "desks=2", status=1)
