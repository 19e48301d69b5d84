"""Blueprints sketched in a line or two, for tests of drawing."""

from itertools import pairwise

from simkit.blueprint import Blueprint, Connection, Part
from simkit.clock import Clock

KINDS = {
    "A": ("Arrivals", "source"),
    "Q": ("Queue", "wait"),
    "P": ("Process", "work"),
    "B": ("Bag", "work"),
    "R": ("Path", "travel"),
    "X": ("Exit", "exit"),
}


def sketch(*chains, groups=None, places=None, reneges=(), labels=None, spaces=()):
    """Each chain is names such as "A Q1 P1 X", whose first letters give their kinds."""
    pairs = list(dict.fromkeys(pair for chain in chains for pair in pairwise(chain.split())))
    index = {name: i for i, name in enumerate(dict.fromkeys(name for pair in [*pairs, *reneges] for name in pair))}
    memberships = {}
    for group, members in (groups or {}).items():
        for name in members.split():
            memberships.setdefault(name, []).append(group)
    parts = [
        Part(
            name,
            *KINDS[name[0]],
            groups=tuple(memberships.get(name, [name])),
            position=(places or {}).get(name),
            spaces=spaces if name[0] == "B" else (),
            has_slots=name[0] == "B",
            is_queue=name[0] == "Q",
        )
        for name in index
    ]
    links = [Connection(index[a], index[b], label=(labels or {}).get((a, b), "")) for a, b in pairs]
    links += [Connection(index[a], index[b], "renege") for a, b in reneges]
    capacities = tuple({"P": (2, 2), "B": (12, 12)}.get(name[0]) for name in index)
    return Blueprint("Sketch", Clock(), 10, 0, False, tuple(parts), tuple(links), (), capacities)


def crossing():
    lanes = [f"A Q{n} R{n} P{n} X" for n in range(4)]
    return sketch(
        *lanes,
        *(f"P{n} Qsecond" for n in range(4)),
        "Qsecond Psecond X",
        "Psecond Bag Pcheckout X",
        groups={
            "Primary": " ".join(f"Q{n} R{n} P{n}" for n in range(4)),
            "Secondary": "Qsecond Psecond",
            "Parking Lot": "Bag Pcheckout",
        },
        labels={("Psecond", "Bag"): "40%", ("Psecond", "X"): "60%"},
    )


def line(count, **options):
    return sketch(" ".join(["A", *(f"{'QP'[n % 2]}{n}" for n in range(count - 2)), "X"]), **options)


def lanes(count):
    return sketch(*(f"A Q{n} P{n} X" for n in range(count)))


def job_shop():
    visits = [(0, 1, 2, 4), (3, 0, 2), (1, 4, 0, 3, 2)]
    chains = [" ".join(["A", *(f"Q{n} P{n}" for n in order), "X"]) for order in visits]
    return sketch(*chains, groups={f"Station {n}": f"Q{n} P{n}" for n in range(5)})
