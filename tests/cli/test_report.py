"""simkit report: scenarios, several files, workers, and what is left after a failure."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import simkit as sk
from simkit.cli.model_file import ModelFile


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def loaded(path, **settings):
    file = ModelFile(Path(path))
    with file.active():
        file.load(settings)
    return {label: each.parameters for label, each in file.scenarios.items()}


def test_scenarios_run_with_replications_settings_and_the_files_options(simkit, shop):
    top = "SCENARIOS = {'Two': {'desks': 2}}; REPORT = {'every': 20, 'within': '5min', 'replications': 9}"
    shop("a/b.py", top=top, parameters="desks=1, minutes=4", time="minutes")
    simkit("report", "a/b.py", "--set", "minutes=7", "--replications", "3", "--seed", "5", "--by", "kind")
    saved = sk.load("reports/b/results.parquet")
    assert saved.parameters == {"Base": {"desks": 1, "minutes": 7}, "Two": {"desks": 2, "minutes": 7}}
    assert (saved.seed, saved.every, saved.within, saved.by) == (5, 20, 5, ("kind",))
    assert list(saved.summary(split=False).loc[("Two", "component", "Desk", "mean_time"), ["mean", "n"]]) == [7, 3]
    assert "A small shop." in Path("reports/b/report.html").read_text(encoding="utf-8")
    assert "b/report.html" in Path("reports/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("scenarios", "parameters", "settings", "expected"),
    [
        ({"Two": {"desks": 2}}, "desks=1", {"desks": "3"}, {"Base": 3, "Two": 2}),
        ({"Two": {"desks": 2}, "Today": {}}, "desks=1", {}, {"Today": 1, "Two": 2}),
        ({"Two": {"desks": 2}, "base": {"desks": 4}}, "desks=1", {}, {"base": 4, "Two": 2}),
        ({"Two": {"desks": 2}, "Three": {"desks": 3}}, "desks", {}, {"Two": 2, "Three": 3}),
    ],
)
def test_which_scenario_is_the_base(shop, scenarios, parameters, settings, expected):
    shop(top=f"SCENARIOS = {scenarios}", parameters=parameters)
    assert [(label, each["desks"]) for label, each in loaded("m.py", **settings).items()] == list(expected.items())


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_each_file_has_its_own_neighbours_and_data(simkit, shop, write, jobs):
    for folder, minutes in (("a", 1), ("b", 2)):
        write(
            f"{folder}/timing.py",
            f"def minutes(entity, sim):\n    from parts import late\n    return late.M * {minutes}",
        )
        write(f"{folder}/parts/late.py", f"M = {minutes}")
        write(f"{folder}/desks.csv", f"time,desks\n00:00,{minutes}\n00:30,{minutes}")
        shop(f"{folder}/{folder}.py", "import timing", time="timing.minutes", capacity="sk.read_schedule('desks.csv')")
    simkit("report", "a/a.py", "b/b.py", "--replications", "2", "--jobs", jobs, "--every", "30", "--by", "")
    for name, expected in (("a", [1, 1]), ("b", [4, 2])):
        desk = sk.load(f"reports/{name}/results.parquet").summary().droplevel(0).loc[("component", "Desk"), "mean"]
        assert list(desk[["mean_time", "capacity"]]) == expected
    assert "timing" not in sys.modules


def test_a_files_limits_are_its_own(shop):
    shop(top="sk.limits.rows = 12_345")
    loaded("m.py")
    assert sk.limits.rows != 12_345


def test_every_file_is_checked_before_any_runs(simkit, shop):
    shop("good.py")
    shop("bad.py", capacity="-1")
    assert "bad.py, line 6" in simkit("report", "good.py", "bad.py", status=1)
    assert not Path("reports").exists()


def test_two_files_never_share_a_report(simkit, shop):
    shop("a/m.py")
    shop("b/m.py")
    assert "would both write" in simkit("report", "a/m.py", "b/m.py", status=1)
    simkit("report", "a/m.py", "b/../a/m.py", "--replications", "1")
    before = contents("reports")
    assert "holds the report of" in simkit("report", "b/m.py", status=1)
    assert contents("reports") == before


def test_a_failure_on_a_worker_names_the_line_and_keeps_the_report(simkit, shop):
    shop()
    simkit("report", "m.py", "--replications", "1")
    before = contents("reports")
    shop(top="SCENARIOS = {'No desks': {'n': 0}}", parameters="n=1", time="lambda entity, sim: 4 / n", capacity="1")
    printed = simkit("report", "m.py", "--jobs", "2", "--replications", "2", status=1)
    assert "m.py, line 6" in printed and "ZeroDivisionError" in printed and "sys.last_value" not in printed
    assert contents("reports") == before
    repeat = shlex.split(re.search(r"To repeat it: simkit (.*)", printed)[1])
    assert "ZeroDivisionError" in simkit(*repeat, status=1)


def test_a_cluster(simkit, shop, write):
    from distributed import LocalCluster

    write("timing.py", "def minutes(entity, sim):\n    return 3")
    shop(top="import timing", time="timing.minutes")
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options) as cluster:
        simkit("report", "m.py", "--replications", "2", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert (
        sk.load("reports/m/results.parquet").summary(split=False).loc[("Shop", "system", "System", "mean_time"), "mean"]
        == 3
    )


def heed_ctrl_c():
    """A shell makes what it starts in the background ignore Ctrl-C, and commands inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal to a process group")
@pytest.mark.parametrize("jobs", ["1", "2", None])
def test_ctrl_c_ends_it_and_keeps_what_finished(shop, write, jobs):
    write("slow.py", """
        import pathlib, time
        def minutes(hang):
            if hang:
                time.sleep(0.5)
                pathlib.Path("hanging").touch()
                time.sleep(600)
            return 4
    """)  # fmt: skip
    top = "import slow; SCENARIOS = {'Slow': {'hang': True}}"
    files = ["m.py"] if jobs else ["a.py", "b.py", "c.py", "d.py"]  # enough to be written side by side on two cores
    for file in files:
        shop(file, top=top, parameters="hang=False", time="lambda entity, sim: slow.minutes(hang)", capacity="1")
    command = [sys.executable, "-m", "simkit", "report", *files, *(["--jobs", jobs] if jobs else [])]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed_ctrl_c
    ) as process:
        try:
            while not Path("hanging").exists() and process.poll() is None:
                time.sleep(0.05)
            os.killpg(process.pid, signal.SIGINT)
            printed = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == 130 and printed.startswith("Interrupted.") and "Traceback" not in printed
    assert not list(Path().glob("reports/*"))
    if jobs == "1":  # with two workers, the slow scenario may get ahead of the base
        assert not sk.load(re.search(r"sk\.load\('(.*)'\)", printed)[1]).complete


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_failed_write_names_the_folder_and_not_the_model(shop):
    import resource

    shop()
    done = subprocess.run(
        [sys.executable, "-m", "simkit", "report", "m.py", "--replications", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert f"Error: Cannot write a report in {Path('reports/m')}: File too large." in done.stderr
    assert not Path("reports").exists()


def test_many_files_are_written_side_by_side_and_a_failure_is_still_explained(simkit, shop, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    for name in "abc":
        shop(f"{name}.py", "import os", name='f"Shop {os.getpid()}"')
    shop("d.py", time="lambda entity, sim: -1")
    output = simkit("report", "a.py", "b.py", "c.py", "d.py", "--replications", "2", "--set", "desks=2", status=1)
    assert output.index("Wrote reports/c") < output.index("Error in d.py") < output.index("To repeat it: simkit run")
    index = Path("reports/index.html").read_text(encoding="utf-8")
    assert index.count(">Shop ") == 3 and f">Shop {os.getpid()}<" not in index
    assert sk.load("reports/a/results.parquet").blueprint.capacities[2] == (2, 2)
