"""Run with simkit 0.2.0, this wrote works.parquet, and in works.csv the figures that that release gave for it."""

from pathlib import Path

import pandas as pd

import simkit as sk

if __name__ == "__main__":
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 2, 20: 1, 30: 2}))
    attributes = {"kind": sk.Cycle(["a", "b", "b"]), "size": sk.Cycle([(1, 2), None])}
    model = sk.Model("Works", duration=60, warmup=5, start="2024-03-01 06:00")
    check = sk.Process("Check", time=1, failures=sk.Failures(after=9, repair=2, clock="calendar"))
    model.connect(
        sk.Arrivals("Orders", gap=sk.Exponential(mean=2), attributes=attributes),
        sk.Queue("Line", patience=3, renege_to=sk.Exit("Gone", lost=True), group="Front"),
        sk.Process("Cut", time=2, capacity=1, needs=staff, group="Front"),
        sk.Fork("Split"),
        [
            sk.Process("Paint", time=1.5, capacity=1, needs=staff, group="Shop"),
            sk.Bag("Dry", time=3, capacity=2, group="Shop"),
        ],
        sk.Join("Match"),
        sk.Batch("Tray", size=2),
        sk.Path("Walk", time=0.5),
        check,
        sk.Unbatch("Unload"),
        sk.Exit("Out"),
    )
    result = sk.run(model, seed=3)
    result.save(Path(__file__).with_name("works.parquet"))
    tables = {of: result.summary(of, by="kind", within=4) for of in ("component", "group", "resource", "system")}
    pd.concat(tables, names=["of"]).to_csv(Path(__file__).with_name("works.csv"), float_format="%.9g")
