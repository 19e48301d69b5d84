"""Whatever goes wrong gives a message with the user's own line, and no traceback."""

from pathlib import Path

import pytest

import simkit as sk


@pytest.mark.parametrize("command", ["check", "run", "report"])
@pytest.mark.parametrize(
    ("mistake", "expected"),
    [
        ({"top": "x = = 1"}, ["SyntaxError", "m.py, line 3", "x = = 1"]),
        ({"top": "import absent"}, ["No module named 'absent'", "m.py, line 3"]),
        ({"top": "raise SystemExit(0)"}, ["ends the program", "m.py, line 3"]),
        ({"top": "sk.read_schedule('absent.csv')"}, ["absent.csv", "m.py, line 3"]),
        ({"time": "minutes"}, ["NameError", "m.py, line 6", "time=minutes"]),
        ({"time": "4, colour=3"}, ["colour", "m.py, line 6"]),
        ({"capacity": "-1"}, ["capacity of -1", "m.py, line 6"]),
        ({"time": "sk.By('kind', {'a': 1})"}, ["no case for kind 'b'", "m.py, line 6"]),
        ({"top": "SCENARIOS = {'More': {'desk': 2}}"}, ["'More' gives desk", "parameters are desks"]),
        ({"top": "SCENARIOS = ['More']"}, ["SCENARIOS in m.py"]),
        ({"top": "REPORT = {'evry': 5}"}, ["REPORT in m.py", "every"]),
        ({"top": "REPORT = {'every': 'often'}"}, ["REPORT every", "often"]),
        ({"parameters": "desks"}, ["needs desks", "--set desks="]),
    ],
)
def test_a_mistake_in_the_file(simkit, shop, command, mistake, expected):
    shop(**mistake)
    printed = simkit(command, "m.py", status=1)
    assert [each for each in expected if each not in printed] == []
    assert str(Path(sk.__file__).parent) not in printed and "fault in simkit" not in printed
    assert not Path("reports").exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["absent.py"], "There is no file absent.py"),
        (["m"], "Did you mean m.py?"),
        (["temporary"], "is a folder"),
        (["data.csv"], "not a model file"),
        (["empty.py"], "has no function build"),
        (["forgetful.py"], "returned None"),
        (["m.py", "--set", "desk=2"], "parameters are desks"),
        (["m.py", "--set", "desks"], "--set booths=4"),
        (["m.py", "--set", "desks=two"], "must be a number"),
        (["m.py", "--set", "desks=1", "--set", "desks=2"], "twice"),
        (["m.py", "--every", "0"], "--every"),
        (["m.py", "--within", "soon"], "--within"),
        (["m.py", "--by", "colour"], "colour"),
        (["m.py", "--scenario", "More"], "Choose from 'Base'"),
    ],
)
def test_a_mistake_in_the_command(simkit, shop, write, arguments, expected):
    shop()
    write("data.csv", "a,b")
    write("empty.py", "")
    write("forgetful.py", "def build(): pass")
    assert expected in simkit("run", *arguments, status=1)


def test_check_builds_every_scenario(simkit, shop):
    shop(top="SCENARIOS = {'Half': {'desks': 0.5}}")
    assert "scenario 'Half'" in simkit("check", "m.py", status=1)


def test_one_model_for_every_scenario_is_refused(simkit, shop, write):
    shop("base.py")
    write("m.py", "import base\nMODEL = base.build()\nSCENARIOS = {'Two': {'n': 2}}\ndef build(n=1): return MODEL")
    assert "one Model for every scenario" in simkit("check", "m.py", status=1)


def test_a_failure_in_a_neighbour_shows_its_line(simkit, shop, write):
    shop(top="from timing import minutes", time="minutes")
    write("timing.py", "def minutes(entity, sim):\n    return 1 / (entity.id - 2) ** 2")
    printed = simkit("run", "m.py", status=1)
    assert "In 'Desk' (time), for entity 2, at time 30" in printed
    assert "timing.py, line 2\n    return 1 / (entity.id - 2) ** 2" in printed


def test_a_bad_value_in_a_run_shows_the_components_line(simkit, shop):
    shop(time="lambda entity, sim: -1")
    assert "m.py, line 6" in simkit("run", "m.py", status=1)


def test_a_data_file_beside_the_model_is_pointed_out(simkit, shop, write):
    shop("a/m.py", top="open('times.txt')")
    write("a/times.txt", "4")
    assert "Path(__file__).parent / 'times.txt'" in simkit("run", "a/m.py", status=1)
