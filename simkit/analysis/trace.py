"""The log in words."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.history import History
from simkit.analysis.table import text_column
from simkit.analysis.window import refuse_if_too_many
from simkit.errors import ModelError
from simkit.log import Kind

_WORDS = {
    Kind.READY: "is ready to leave {here}",
    Kind.SLOT: "takes slot {index} in {here}",
    Kind.PAUSE: "pauses in {here} at closing time",
    Kind.DISPLACE: "is preempted in {here}",
    Kind.FAIL: "is stopped by a breakdown in {here}",
    Kind.RESUME: "resumes in {here}",
    Kind.RENEGE: "gives up waiting in {here}",
    Kind.DIVERT: "is sent on from {here}, whose server is closed",
    Kind.MERGE: "is merged in {here}",
    Kind.TAKE: "takes one of {here}",
    Kind.GIVE: "gives back one of {here}",
    Kind.BREAK: "An empty place in {here} is broken",
    Kind.MEND: "An empty place in {here} is repaired",
}
_OWN_CODE = "the model's own code"


def describe(history: History, rows: np.ndarray) -> list[str]:
    """A sentence for each of these rows of the log."""
    log = history.log
    facts = zip(
        log.kind.take(rows).tolist(), log.index.take(rows).tolist(), history.part_before(rows).tolist(), strict=True
    )
    copies = [0] * len(rows) if log.copy is None else log.copy.take(rows).tolist()
    phrases: dict[tuple[int, int, int], str] = {}
    sentences = []
    for entity, copy, fact in zip(log.entity.take(rows).tolist(), copies, facts, strict=True):
        phrase = phrases.get(fact) or phrases.setdefault(fact, _phrase(history, *fact))
        if copy:
            sentences.append(f"Copy {copy} of entity {entity} {phrase}")
        elif entity >= 0:
            sentences.append(f"Entity {entity} {phrase}")
        else:
            sentences.append(phrase if fact[0] >= Kind.BREAK else f"{_OWN_CODE.capitalize()} {phrase}")
    return sentences


def _phrase(history: History, kind: int, index: int, before: int) -> str:
    blueprint = history.blueprint

    def name(part: int) -> str:
        return _OWN_CODE if part == blueprint.outside else blueprint.parts[part].name

    if kind in (Kind.TAKE, Kind.GIVE):
        return _WORDS[Kind(kind)].format(here=blueprint.resources[index])
    if kind == Kind.RENEGE and before == blueprint.outside:
        return "gives up waiting to be put in"
    if kind != Kind.ENTER:
        return _WORDS[Kind(kind)].format(here=name(index if kind >= Kind.BREAK else before), index=index)
    if index == before == blueprint.outside:
        return f"is withdrawn by {_OWN_CODE}"
    if index == blueprint.outside:
        return f"is made by {_OWN_CODE}" if before < 0 else f"is taken from {name(before)} by {_OWN_CODE}"
    if before < 0:
        return f"{'arrives at' if blueprint.parts[index].role == 'source' else 'is made in'} {name(index)}"
    if before == blueprint.outside:
        return f"is put in {name(index)} by {_OWN_CODE}"
    if history.is_exit[index]:
        return f"leaves {name(before)} and {'is lost at' if history.is_lost[index] else 'exits at'} {name(index)}"
    return f"moves from {name(before)} to {name(index)}"


def trace_table(history: History, entity: Any) -> pd.DataFrame:
    log, blueprint = history.log, history.blueprint
    if entity is None:
        refuse_if_too_many(len(log.time), "Tracing every entity", "Trace one at a time, with entity=")
        rows = np.arange(len(log.time))
    elif isinstance(entity, Integral) and not isinstance(entity, bool) and 0 <= int(entity) < len(history.first):
        rows = (log.entity == entity).nonzero()[0]
    else:
        choices = f"They are numbered 0 to {len(history.first) - 1}" if len(history.first) else "It has none"
        raise ModelError(f"entity={entity!r} is not an entity of this run. {choices}.")

    kind, index, before = log.kind.take(rows), log.index.take(rows), history.part_before(rows)
    moves, about_resource = kind == Kind.ENTER, (kind == Kind.TAKE) | (kind == Kind.GIVE)
    here, source = np.where(moves | (kind > Kind.MERGE), index, before), np.where(moves, before, -1)
    here = np.where(about_resource, blueprint.outside + index, np.where(here == blueprint.outside, -1, here))
    names = [*(part.name for part in blueprint.parts), *blueprint.resources]
    columns: dict[str, Any] = {"time": log.time.take(rows)}
    if blueprint.clock.has_start:
        columns["clock"] = pd.array(blueprint.clock.labels(columns["time"]), dtype="str")
    columns |= {
        "entity": np.maximum(log.entity.take(rows), -1, dtype=np.int64),
        "event": text_column([each.name.lower() for each in Kind], kind.astype(np.intp)),
        "component": text_column(names, here),
        "source": text_column(names, np.where(source == blueprint.outside, -1, source)),
        "message": pd.array(describe(history, rows), dtype="str"),
    }
    return pd.DataFrame(columns, copy=False)
