"""The models that are compared, each beside its hand-written twin."""

from . import classic, factories, features, handling, services, shipped, wide

CORE = classic.CASES | features.CASES | wide.CASES | shipped.CASES
"""The models whose geometric mean has a target. The set is fixed, so that the means of two releases compare."""

FURTHER = services.CASES | factories.CASES | handling.CASES
CASES = CORE | FURTHER

CALL_FUNCTIONS = {"functions", "route-function", "sort-function"}
"""The models that call a user's function for every entity."""

TITLES = {
    "mm1": "M/M/1",
    "mm20": "M/M/20",
    "line": "Blocking line of 8 stations",
    "network": "Routed network",
    "attributes": "Attributes and `By`",
    "functions": "User functions",
    "choice": "Routing by `Choice`",
    "route-by": "Routing by `By`",
    "cycle": "Routing by `Cycle`",
    "round-robin": "`RoundRobin`",
    "route-function": "Routing by a function",
    "route-schedule": "Routing by `Schedule`",
    "shortest": "`Shortest`",
    "first-open": "`FirstOpen`",
    "operations": "Shifts, shared staff, priorities and patience",
    "wide-resources": "20 stations that share operators",
    "wide-preemption": "20 stations with preemption",
    "overflow": "Overflow with `After`",
    "passing": "A Queue with `in_order=False`",
    "sort-value": "`sort_by` a value",
    "sort-function": "`sort_by` a function",
    "breaks": "Shifts with breaks",
    "wrap-up": "Wrap-up",
    "changeovers": "A changeover table",
    "crews": "A repair crew",
    "maintenance": "Planned maintenance",
    "first-open-needs": "`FirstOpen` needs",
    "copies": "A Fork with `copies`",
    "conveyor": "Conveyor, accumulating",
    "fixed-conveyor": "Conveyor, not accumulating",
    "walking": "Staff who walk, with `at`",
}


def title(name):
    return TITLES.get(name) or name.replace("-", " ").capitalize()
