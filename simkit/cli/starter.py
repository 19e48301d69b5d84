"""The model that `simkit new` writes."""

from __future__ import annotations

import json
from pathlib import Path

from simkit.errors import InputError

_MODEL = '''\
"""Customers wait in one line for a desk, and a few go on to a specialist. Is a third desk worth it?

This text opens the report, so replace it with your own.
"""

import simkit as sk

# Each scenario changes some arguments of build. The report compares it with the defaults.
SCENARIOS = {"Three desks": {"desks": 3}}


def build(desks: int = 2, per_hour: float = 20) -> sk.Model:
    kind = sk.Choice({"simple": 0.8, "complex": 0.2})
    customers = sk.Arrivals("Customers", rate=per_hour, per="1h", attributes={"kind": kind})

    # A plain number is a time in minutes. "90s" and "2h" work too.
    line = sk.Queue("Line")
    desk = sk.Process("Desks", time=sk.Lognormal(mean=5, sd=2), capacity=desks)
    referrals = sk.Queue("Referrals")
    specialist = sk.Process("Specialist", time=sk.Triangular(4, 8, 15))
    done = sk.Exit("Done")

    # With drain=True the doors close after 8 hours, and those inside are still served.
    model = sk.Model(NAME, duration="8h", start="09:00", drain=True)
    model.connect(customers, line, desk)
    model.route(desk, sk.By("kind", {"simple": done, "complex": referrals}))
    model.connect(referrals, specialist, done)
    return model
'''


def write_starter(path: Path) -> Path:
    """Write a new model file, named `path` with .py added if need be. An existing file is never touched."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it, such as {path / 'shop.py'}.")
    if path.suffix != ".py":
        path = path.with_name(f"{path.name}.py")
    title = " ".join(path.stem.replace("_", " ").replace("-", " ").split()) or "model"
    source = _MODEL.replace("NAME", json.dumps(title[0].upper() + title[1:], ensure_ascii=False))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(source)
    except OSError as error:
        if isinstance(error, FileExistsError) and path.exists():
            raise InputError(f"{path} already exists, and is unchanged. Choose another name.") from None
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return path
