"""What each thing that a user calls costs, on a small and a large input."""

import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import simkit as sk
from models import emergency_department

from .cases import CASES, title
from .cases.features import chain, desk
from .cases.twin import summarize
from .measure import Sheet, best, cpu_seconds

NAMES = ["import", "tables", "outputs", "commands"]
PLOTS = ["counts", "times", "throughput", "utilization", "histogram", "timeline"]
COMMANDS = [["check"], ["run"], ["report", "--replications", "3"]]
DAY = 1440
TABLES = {
    "mm1": ("source", (0.16, 0.18, 0.21)),
    "operations": ("kind", (0.23, 0.24, 0.29)),
    "emergency-department": ("acuity", (0.2, 0.23, 0.28)),
    "18 stations on shifts": ("kind", (0.3, 0.34, 0.41)),
}
"""For each model, what its tables are split by, and the targets for the three of them: what they cost in 0.2.0."""


def python_seconds(folder, *arguments):
    """The CPU time of a new Python, with bytecode cached as it is after an install."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, *arguments], env=environment, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def imports(sheet, folder):
    codes = ["import pandas", "import simkit", "import simkit as sk; sk.Model, sk.Queue, sk.run"]
    rounds = [[python_seconds(folder, "-c", code) for code in codes] for _ in range(2 if sheet.quick else 5)]
    pandas, bare, used = map(min, zip(*rounds, strict=True))
    sheet.show("`import simkit`, against `import pandas`", bare / pandas, "x", most=1.3)
    sheet.show("The same, with first use of `Model` and `run`", used / pandas, "x", most=1.3)


def shift_line(duration):
    """The hardest kind of model for tables: every station has overtime."""
    shifts = [
        sk.Schedule.blocks([2 + (n + block) % 3 for block in range(12)], every=120, repeat=True) for n in range(18)
    ]
    return chain(
        duration, *(step for n, each in enumerate(shifts) for step in desk(f"Step {n}", 1.5, capacity=each)), kinds=True
    )


def tables(sheet):
    """The cost of a table for each visit, against that of the hand-written twins' pandas summary of the same visits.

    Each table is asked of a fresh result, so that none gains from the work of another.
    """
    for name, (by, targets) in TABLES.items():
        model, long = (CASES[name].model, CASES[name].long) if name in CASES else (shift_line, 5000)
        duration = long * (1 if sheet.quick else 4)
        run = partial(sk.run, model(duration), progress=False)
        visits = list(run().visits[["entity", "component", "entered", "left"]].itertuples(index=False, name=None))
        questions = {
            "`summary`": lambda result: result.summary(),
            "`intervals`": lambda result, every=duration / 100: result.intervals(every),
            "`intervals` with `by`": lambda result, every=duration / 100, by=by: result.intervals(every, by=by),
        }
        by_hand = partial(summarize, visits, {}, duration)
        for (label, ask), most in zip(questions.items(), targets, strict=True):
            rounds = [best(partial(ask, run()), by_hand, rounds=1) for _ in range(3)]
            ours, theirs = (min(column) / len(visits) * 1e9 for column in zip(*rounds, strict=True))
            note = f"{ours:.0f} ns a visit against {theirs:.0f}"
            sheet.show(f"{label}, {title(name)}", ours / theirs, "x pandas", most=most, note=note, table="Table")


def draw(plot, subject):
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas = FigureCanvasAgg(Figure())
    getattr(sk.plot, plot)(subject, ax=canvas.figure.subplots())
    canvas.draw()


def outputs(sheet, folder, days):
    model = CASES["emergency-department"].model(days * DAY)
    scenarios = {"Base": model, "Two more beds": emergency_department.build(beds=16)}
    scenarios["Two more beds"].duration = model.duration
    run = partial(sk.run, model, progress=False)
    experiment = partial(sk.experiment, scenarios, 3, jobs=1, progress=False)
    result, saved = run(), folder / f"{days}.simkit"
    jobs = {
        "run": run,
        "experiment of 6 runs": lambda: experiment().summary(),
        "plot.diagram": partial(draw, "diagram", model),
        **{f"plot.{plot}": partial(draw, plot, result) for plot in PLOTS},
        "plot.compare": partial(draw, "compare", experiment()),
        "animate": lambda: sk.animate(result).save(folder / "player.html"),
        "report": partial(sk.report, result, folder / f"report-{days}"),
        "save": partial(result.save, saved),
        "load": partial(sk.load, saved),
    }
    draw("diagram", model)  # imports
    column = f"{len(result.entities):,} patients"
    for label, job in jobs.items():
        call, space, rest = label.partition(" ")
        sheet.show(f"`{call}`{space}{rest}", cpu_seconds(job) * 1000, "ms", table="Call", column=column)


def commands(sheet, folder):
    python_seconds(folder, "-m", "simkit", "new", "starter.py")
    for command in COMMANDS:  # fills the bytecode cache
        python_seconds(folder, "-m", "simkit", *command, "starter.py")
    files = {"Starter model": "starter.py"} | (
        {} if sheet.quick else {"Emergency department": emergency_department.__file__}
    )
    for column, file in files.items():
        for command in COMMANDS:
            seconds = python_seconds(folder, "-m", "simkit", *command, file)
            sheet.show(f"`simkit {command[0]}`", seconds, "s", table="Command", column=column)


def main(sheet: Sheet) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if sheet.wants("import"):
            imports(sheet, folder)
        if sheet.wants("tables"):
            tables(sheet)
        if sheet.wants("outputs"):
            for days in [3] if sheet.quick else [3, 365]:
                outputs(sheet, folder, days)
        if sheet.wants("commands"):
            commands(sheet, folder)
