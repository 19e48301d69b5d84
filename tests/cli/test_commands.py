"""new, check and run."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import simkit as sk
from simkit.cli.settings import split_settings, typed

MODELS = Path(__file__).parents[2] / "models"


def row(output, name):
    return re.search(rf"^{name} +(.*)$", output, re.MULTILINE)[1].split()


def words(output):
    return " ".join(output.split())


@pytest.mark.parametrize("option", ["--version", "--help"])
def test_what_runs_no_model_loads_no_large_library(option):
    command = [sys.executable, "-X", "importtime", "-m", "simkit", option]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in loaded and not {"numpy", "pandas", "simpy"} & set(loaded)


def test_version():
    printed = subprocess.run([sys.executable, "-m", "simkit", "--version"], capture_output=True, text=True, check=True)
    is_compiled = not sys.modules[sk.Running.__module__].__file__.endswith(".py")
    assert printed.stdout.startswith(f"simkit {sk.__version__}, kernel {'compiled' if is_compiled else 'interpreted'}")


@pytest.mark.parametrize("name", ["my_shop.py", "new folder/my_shop", "queue.py", "l'été.py"])
def test_a_new_model_checks_and_runs(simkit, name):
    simkit("new", name)
    path = name.removesuffix(".py") + ".py"
    assert row(simkit("check", path), "Desks") == ["1.67", "2", "83%"]  # 20 an hour, 5 minutes each
    assert row(simkit("run", path), "System")[1] == "0"


@pytest.mark.parametrize("name", ["m.py", "m"])
def test_new_never_overwrites(simkit, name):
    Path("m.py").write_text("mine")
    assert "already exists" in simkit("new", name, status=1)
    assert Path("m.py").read_text() == "mine"


def test_run_prints_the_summary(simkit, shop):
    shop()
    assert row(simkit("run", "m.py"), "Desk") == ["5", "0", "0.333", "4.000", "4.000", "33%"]


def test_run_by_interval_and_type(simkit, shop):
    shop()
    printed = simkit("run", "m.py", "--every", "30", "--by", "kind", "--within", "3min")
    assert (row(printed, "Desk: a")[0], row(printed, "Desk: b")[0]) == ("3", "2")
    assert row(printed, "30.60")[0] == "2"
    assert "no longer than 3 min" in words(printed)


def test_run_repeats_the_same_replication_as_python(simkit):
    namespace = {}
    exec((MODELS / "bank.py").read_text(), namespace)
    entered = sk.run(namespace["build"](tellers=4), seed=3, replication=2).summary().loc["Line", "entered"]
    printed = simkit("run", str(MODELS / "bank.py"), "--scenario=Four tellers", "--seed=3", "--replication=2")
    assert row(printed, "Line")[0] == f"{entered:,}"


@pytest.mark.parametrize("command", ["check", "run"])
@pytest.mark.parametrize("path", sorted(MODELS.glob("*.py")), ids=lambda path: path.stem)
def test_output_fits_80_columns(simkit, command, path):
    assert max(map(len, simkit(command, str(path)).splitlines())) <= 80


def test_a_long_name_is_shown_whole(simkit, write):
    name = "A desk with a name [bold] that is far too long for any table of figures to hold on one line"
    write("m.py", f"""
        import simkit as sk
        def build():
            model = sk.Model("Long", duration=9)
            model.connect(sk.Arrivals("In", gap=2), sk.Process({name!r}, time=1), sk.Exit("Out"))
            return model
    """)  # fmt: skip
    printed = simkit("run", "m.py")
    assert name in words(" ".join(line[:26] for line in printed.splitlines()))
    assert max(map(len, printed.splitlines())) <= 80


def test_check_names_an_overload(simkit, shop):
    shop(time="25")
    assert "Desk is overloaded: over the run it is offered 250%" in words(simkit("check", "m.py"))
    assert "overloaded" not in simkit("check", "m.py", "--set", "desks=3")


def test_check_by_period(simkit, shop):
    shop(capacity="sk.Schedule({0: 1, 20: 0, 30: 2})")
    printed = simkit("check", "m.py")
    assert [row(printed, period) for period in ("0.20", "20.30", "30.60")] == [["40%"], ["closed"], ["20%"]]
    assert row(simkit("check", "m.py", "--every", "30"), "0.30") == ["60%"]


def test_periods_of_a_long_run_carry_their_unit(simkit, shop, write):
    shop("short.py", capacity="sk.Schedule({0: 1, '6h': 2})")
    write("m.py", "import short\ndef build():\n    model = short.build()\n    model.duration = '2d'\n    return model")
    printed = simkit("check", "m.py")
    assert row(printed, "Desk")[-2:] == ["0\N{EN DASH}6", "h"] and "Period (h)" in printed
    assert row(simkit("run", "m.py", "--every", "1d"), "24.48")[0] == "144"


def test_check_says_where_it_cannot_tell(simkit, shop):
    shop(time="lambda entity, sim: 4")
    printed = simkit("check", "m.py")
    assert row(printed, "Desk") == ["?", "1", "cannot", "tell"]
    assert "the time of 'Desk' comes from a function" in words(printed)


def test_check_gives_the_ceiling_of_a_line_fed_on_demand(simkit):
    # A weld takes 3 minutes, and there are 20 of repair for each 240 of work: 60 / 3.25 an hour.
    assert "18.5 for Welder" in words(simkit("check", str(MODELS / "production_line.py")))


def test_check_points_out_a_line_that_blocks(simkit, write):
    write("m.py", """
        import simkit as sk
        def build():
            model, line = sk.Model("Two", duration=9), sk.Queue("Line")
            desks = [sk.Process(name, time=1) for name in ("A and E", "B")]
            model.connect(sk.Arrivals("In", gap=2), line, sk.Choice(dict.fromkeys(desks, 1)), sk.Exit("Out"))
            return model
    """)  # fmt: skip
    assert "While the first in Line waits for A and E or B, it blocks" in words(simkit("check", "m.py"))


def build(
    count: int = 1,
    rate=90,
    share: float = 0.5,
    flag=False,
    label="a",
    length: str = "8h",
    limit: int | None = 3,
    later: "int | None" = None,
    data: Path = Path(),
    anything=None,
): ...


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("count", "04", 4),
        ("count", "1e3", 1000),
        ("rate", "2.5", 2.5),
        ("rate", "90s", "90s"),
        ("share", ".25", 0.25),
        ("flag", "False", False),
        ("flag", "yes", True),
        ("label", "12", "12"),
        ("label", "none", "none"),
        ("length", "480", 480),
        ("length", "2h", "2h"),
        ("limit", "none", None),
        ("later", "7", 7),
        ("data", "a.csv", Path("a.csv")),
        ("anything", "[1, 2]", [1, 2]),
        ("anything", "08:30", "08:30"),
        ("anything", "exit()", "exit()"),
    ],
)
def test_settings_take_the_type_of_their_parameter(name, text, value):
    found = typed(name, text, inspect.signature(build).parameters[name])
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("name", "text"), [("count", "2.5"), ("count", "none"), ("rate", "1,5"), ("share", "nan"), ("flag", "maybe")]
)
def test_a_setting_of_the_wrong_type_is_refused(name, text):
    with pytest.raises(sk.ModelError, match=f"{name} must be"):
        typed(name, text, inspect.signature(build).parameters[name])


PIECES = [*"0123456789+-.,e_=~/\\[]{}()'\" :\0\u0663\u00b2", "inf", "nan", "none", "True", "min", "1e999", "9" * 5000]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
@example("~nobody-of-this-name/a.csv")
@example("-" * 5000 + "1")
@example("+-1")
@example("1" + "0" * 400)
def test_any_setting_gives_a_value_or_a_message(text):
    for name, parameter in inspect.signature(build).parameters.items():
        try:
            value = typed(name, split_settings([f"{name}={text}"])[name], parameter)
        except sk.ModelError as error:
            assert f"--set {name}=" in str(error)
        else:
            assert isinstance(value, {"count": int, "share": int | float, "flag": bool, "label": str}.get(name, object))
