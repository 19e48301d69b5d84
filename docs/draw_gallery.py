"""Draws the pictures of gallery.md from the shipped models. `make gallery` runs it; name models to draw only those."""

import runpy
import sys
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import simkit as sk

DOCS = Path(__file__).parent
REPLICATIONS = 30

# For each model, the plot that bears on its question, and the options of its experiment.
PICTURES = {
    "bank": (partial(sk.plot.compare, name="Line"), {}),
    "border_crossing": (partial(sk.plot.times, name="Primary"), {"every": "30min"}),
    "call_centre": (
        partial(sk.plot.compare, name="On hold", measure="share_within", by="skill"),
        {"by": "skill", "within": "20s"},
    ),
    "emergency_department": (partial(sk.plot.counts, name="Waiting room"), {"every": "3h"}),
    "treatment_centre": (sk.plot.counts, {"every": "1h"}),
    "wards": (partial(sk.plot.compare, name="Waiting for a bed", baseline="Base"), {}),
    "waiting_list": (partial(sk.plot.counts, name="Waiting list"), {"every": "4w"}),
    "production_line": (partial(sk.plot.compare, of="system", measure="finished", baseline="Base"), {}),
    "job_shop": (partial(sk.plot.compare, of="system", by="type"), {"by": "type"}),
    "assembly_line": (partial(sk.plot.utilization, scenario="Base"), {}),
    "warehouse": (partial(sk.plot.compare, of="system", measure="p95_time"), {}),
}


def draw(name):
    plot, options = PICTURES[name]
    file = runpy.run_path(str(DOCS.parent / "models" / f"{name}.py"))
    models = {label: file["build"](**changes) for label, changes in ({"Base": {}} | file["SCENARIOS"]).items()}
    figure = plot(sk.experiment(models, REPLICATIONS, jobs=1, **options)).figure
    path = DOCS / "images" / "gallery" / f"{name}.png"
    figure.savefig(path, dpi=120)
    plt.close(figure)
    # A palette makes the file a third of the size.
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


if __name__ == "__main__":
    plt.switch_backend("Agg")
    for name in sys.argv[1:] or PICTURES:
        draw(name)
