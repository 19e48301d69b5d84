"""The table of Stocks. A Stock is an amount, and has no stays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from simkit.analysis.classes import Classes
from simkit.analysis.history import History
from simkit.analysis.measures import STOCK_MEASURES
from simkit.analysis.table import Table
from simkit.analysis.window import Window, refuse_if_too_many
from simkit.log import StockEvent, StockLog

_FLOWS = {"entered": StockEvent.PUT, "left": StockEvent.GET, "orders": StockEvent.ORDER}


def stock_table(history: History, window: Window, splits: Sequence[Classes], by: tuple[str, ...]) -> Table:
    """In a split, a class has the amounts that its entities added and took, and the missing label has all else."""
    log, stocks, width = history.log.stock, history.blueprint.stocks, window.intervals.width
    keys: list[tuple[Any, ...]] = []
    values = [np.empty((0, window.count, len(STOCK_MEASURES)))]
    if log is not None:
        column = (
            window.edges[:-1].searchsorted(log.time, side="right") * (log.event != StockEvent.INITIAL) * window.began
        )
        amount = np.where(log.event == StockEvent.ORDER, 1, log.amount)
        codes = _class_codes(history, log, splits)
        for index, stock in enumerate(stocks):
            own = (log.stock == index).nonzero()[0]
            distinct, key = np.unique(codes[own], axis=0, return_inverse=True) if by else (codes[:1], 0)
            for each in distinct.tolist():
                keys.append((stock.name, *(split.labels[code] for split, code in zip(splits, each, strict=True))))
            refuse_if_too_many(len(keys) * window.count, "This split", "Use fewer classes or longer intervals")
            found = np.full((len(distinct), window.count, len(STOCK_MEASURES)), np.nan)
            for measure, figures in _levels(log.time[own], log.level[own], column[own], window).items():
                found[0, :, STOCK_MEASURES.index(measure)] = figures
            for measure, event in _FLOWS.items():
                cell, size = key * width + column[own], len(distinct) * width
                total = np.bincount(cell, amount[own] * (log.event[own] == event), size)
                found[:, :, STOCK_MEASURES.index(measure)] = total.reshape(-1, width)[:, 1:-1]
            values.append(found)
    joined = np.concatenate(values)
    joined.setflags(write=False)
    denominators = {"share_empty": np.broadcast_to(np.diff(window.edges), joined.shape[:2])}
    return Table(by, tuple(keys), window.edges, STOCK_MEASURES, joined, denominators, integers=frozenset())


def _class_codes(history: History, log: StockLog, splits: Sequence[Classes]) -> np.ndarray:
    """The class of each event's entity, indexed [event, split]. It is 0 for an event that has none."""
    codes = np.zeros((len(log.time), len(splits)), dtype=np.int32)
    for position, classes in enumerate(splits):
        own = (log.entity >= 0).nonzero()[0]
        visit = history.latest_visit(log.entity[own], log.row[own])
        codes[own, position] = classes.codes(visit, np.zeros(len(own), dtype=np.uint16))
    return codes


def _levels(time: np.ndarray, level: np.ndarray, column: np.ndarray, window: Window) -> dict[str, np.ndarray]:
    """The measures of one Stock's level in each interval, from the level after each event and the event's cell."""
    before = column.searchsorted(np.arange(1, window.intervals.width))
    at_edges = level.take(before - 1)
    found = {"initial": at_edges[:-1], "remaining": at_edges[1:]}
    if window.edges[0] == window.edges[-1]:
        return found | dict.fromkeys(("min_count", "mean_count", "max_count"), at_edges[1:])
    lasts, level = np.diff(np.insert(time, before, window.edges)), np.insert(level, before, at_edges)[:-1]
    starts, seen = before[:-1] + np.arange(window.count), np.where(lasts > 0, level, np.nan)
    return found | {
        "min_count": np.fmin.reduceat(seen, starts),
        "mean_count": np.add.reduceat(lasts * level, starts) / np.diff(window.edges),
        "max_count": np.fmax.reduceat(seen, starts),
        "share_empty": np.minimum(np.add.reduceat(lasts * (level <= 0), starts) / np.diff(window.edges), 1),
    }
