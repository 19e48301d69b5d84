"""How large the reports of the shipped models are, and how long they and that of a wide model take to write."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .measure import Sheet

NAMES = ["shipped", "plaza"]
MODELS = Path(__file__).parent.parent / "models"
FIRST_SEVEN = (
    *("bank", "border_crossing", "call_centre", "emergency_department"),
    *("job_shop", "production_line", "treatment_centre"),
)
PLAZA = """
import simkit as sk

def build():
    model, out = sk.Model("Toll plaza", duration="2h"), sk.Exit("Out")
    lanes = [sk.Queue(f"Lane {n}") for n in range(1, 301)]
    for n, lane in enumerate(lanes, 1):
        model.connect(lane, sk.Process(f"Booth {n}", time=sk.Exponential(mean=3)), out)
    cars = sk.Arrivals("Cars", rate=95, attributes={"kind": sk.Choice({"car": 0.8, "truck": 0.2})})
    model.route(cars, sk.Shortest(lanes))
    return model
"""
"""300 lanes, each with its booth, and about 11,000 cars in a run."""


def report(files: list[Path], out: Path, quick: bool) -> float:
    """The wall time of the whole command, starting Python included."""
    command = [sys.executable, "-m", "simkit", "report", *files, "--out", out, *["--replications=3"] * quick]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def megabytes(*folders: Path) -> float:
    return sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file()) / 1e6


def main(sheet: Sheet) -> None:
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        if sheet.wants("shipped"):
            files = sorted(MODELS.glob("[!_]*.py"))
            sheet.show(f"`simkit report` on all {len(files)} models", report(files, out, sheet.quick), "s", most=60)
            sheet.show(
                "The reports of the first seven", megabytes(*(out / each for each in FIRST_SEVEN)), "MB", most=25
            )
            largest = max(page.stat().st_size for page in out.glob("*/report.html"))
            sheet.show("The largest page", largest / 1e6, "MB", most=3)
        if sheet.wants("plaza"):
            (out / "plaza.py").write_text(PLAZA)
            sheet.show("`simkit report` on 300 lanes", report([out / "plaza.py"], out, sheet.quick), "s", most=15)
            sheet.show("Its report", megabytes(out / "plaza"), "MB", most=5)
