"""The kernel's log in the form that the reference keeps, and the first row at which two logs differ."""

import simkit as sk
from simkit.log import Kind

HORIZON = 150
"""A drain is followed no further than this."""
STEP_KINDS = (Kind.STEP, Kind.BEGIN, Kind.END, Kind.CONTINUE)


def outcome(model, until=None, **options):
    """The result of a run, and the error if it deadlocked or could not empty."""
    sim = sk.Simulation(model, **options)
    try:
        sim.run(until)
    except sk.RunError as error:
        if not isinstance(error, sk.DeadlockError) and "cannot empty" not in str(error):
            raise
        return sim.result(), error
    return sim.result(), None


def rows_of(result, before=float("inf")):
    """The log's rows, with names for its indexes."""
    log, blueprint = result.log, result.blueprint
    parts, resources = [each.name for each in blueprint.parts], list(blueprint.resources)
    steps = [(parts[step.part], step.name) for step in log.steps]
    names = {Kind.TAKE: resources, Kind.GIVE: resources, Kind.SLOT: range(99)} | dict.fromkeys(STEP_KINDS, steps)
    size = int(log.time.searchsorted(before))
    copy = [0] * size if log.copy is None else log.copy[:size].tolist()
    riding = [False] * size if log.riding is None else log.riding[:size].tolist()
    columns = [
        log.time[:size].tolist(),
        log.entity[:size].tolist(),
        log.kind[:size].tolist(),
        log.index[:size].tolist(),
    ]
    return [
        (time, entity, Kind(kind), names.get(kind, parts)[index], *more)
        for time, entity, kind, index, *more in zip(*columns, copy, riding, strict=True)
    ]


def stock_of(result):
    if (log := result.log.stock) is None:
        return []
    names = [result.blueprint.stocks[each].name for each in log.stock]
    return list(zip(log.time, log.row, names, log.event, log.entity, log.amount, log.level, strict=True))


def trips_of(result):
    if (log := result.log.trips) is None:
        return []
    names = [result.blueprint.resources[each] for each in log.resource]
    ends = [[log.locations[each] for each in column] for column in (log.origin, log.destination)]
    return list(zip(log.start, log.end, log.row, names, log.unit, log.entity, *ends, log.loaded, strict=True))


def numbered(rows):
    """The rows with their negative entities, which stand for places, numbered in order of appearance."""
    numbers = {}
    return [(t, e if e >= 0 else numbers.setdefault(e, -1 - len(numbers)), *more) for t, e, *more in rows]


def assert_same(ours, theirs, before=float("inf"), shown=10):
    """Two tables are the same up to a time. If not, the message shows the rows round the first difference."""
    ours, theirs = (
        [tuple(round(x, 6) if isinstance(x, float) else x for x in row) for row in rows if row[0] < before]
        for rows in (ours, theirs)
    )
    if ours != theirs:
        first = next(
            (n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), min(len(ours), len(theirs))
        )
        sections = {
            "both": ours[max(0, first - shown) : first],
            "first": ours[first:][:4],
            "second": theirs[first:][:4],
        }
        lines = [f"{title}: {words(row)}" for title, rows in sections.items() for row in rows]
        raise AssertionError("\n".join([f"They differ at row {first}", *lines]))


def words(row):
    return " ".join(getattr(each, "name", str(each)) for each in row if each is not False)
