"""The tables in full, as CSV files and as one Excel workbook."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis.measures import MEASURES
from simkit.analysis.table import free_name
from simkit.reporting.report import headline
from simkit.reporting.scenario import KINDS, Figures, Scenario

_WITH_INTERVAL = ("mean_count", "mean_time", "p90_time", "share_within", "utilization")
"""The measures whose confidence interval is given in each interval too."""
_BY_INTERVAL = tuple(each for each in MEASURES if each not in ("min_count", "min_time", "p95_time"))
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SHEET_ROWS = 1_048_576


@dataclass(frozen=True)
class Export:
    name: str
    note: str
    frame: pd.DataFrame


def exports(scenarios: Sequence[Scenario], figures: Sequence[headline.Headline]) -> list[Export]:
    base = scenarios[0]
    tables = [
        Export("headlines", "The headline figures, and how they differ from the base", _headlines(scenarios, figures))
    ]
    for timed in (False, True) if base.every is not None else (False,):
        for split in (False, True) if base.by else (False,):
            # By interval, single components are given for everyone together: the groups have the split.
            for of in ("system", "group") if timed and split else reversed(KINDS):
                frames = [
                    frame for each in scenarios if len(frame := _frame(each, of, timed, split, len(scenarios) > 1))
                ]
                if frames:
                    name = f"{of}_{'intervals' if timed else 'summary'}{'_by_type' * split}"
                    note = f"{'The system' if of == 'system' else f'Each {of}'}, "
                    note += ("in each interval" if timed else "over the whole run") + ", by type" * split
                    tables.append(Export(name, note, pd.concat(frames, ignore_index=True).dropna(axis=1, how="all")))
    return tables


def write_csv(table: Export, path: Path) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front. The mark lets Excel read UTF-8."""
    frame = table.frame.rename(columns=_defused)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = pd.Series([_defused(value) for value in frame[name].tolist()], dtype=object)
    frame.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")


def write_workbook(tables: Sequence[Export], facts: Sequence[tuple[str, str]], path: Path) -> None:
    """A sheet of facts and contents, then one for each table."""
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True}) as book:
        bold, wrapped = book.add_format({"bold": True, "valign": "top"}), book.add_format({"text_wrap": True})
        head = book.add_format({"bold": True, "bg_color": "#E8ECEF"})
        decimal = book.add_format({"num_format": "#,##0.00#"})
        about = book.add_worksheet("About")
        about.set_column(0, 0, 30, bold)
        about.set_column(1, 1, 110, wrapped)
        for row, fact in enumerate([*facts, ("", ""), *((table.name, table.note) for table in tables)]):
            for column, text in enumerate(fact):
                about.write_string(row, column, text)
        for table in tables:
            for name, frame in _pages(table):
                sheet = book.add_worksheet(name)
                for column, (title, values) in enumerate(frame.items()):
                    numeric = values.dtype.kind in "if"
                    longest = 0 if numeric else max(len(str(value)) for value in values.unique())
                    look = decimal if numeric and (values % 1 > 0).any() else None
                    sheet.set_column(column, column, min(max(longest, len(str(title)), 7) + 3, 45), look)
                    sheet.write_string(0, column, str(title), head)
                sheet.freeze_panes(1, 0)
                sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)
                _write_rows(sheet, frame)


def _write_rows(sheet: Any, frame: pd.DataFrame) -> None:
    for row, values in enumerate(frame.to_numpy(dtype=object).tolist(), 1):
        for column, value in enumerate(values):
            if value is None or value != value:
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, float | int | Real) and abs(float(value)) < 1e15:
                sheet.write_number(row, column, value)
            else:
                sheet.write_string(row, column, str(value))


def _pages(table: Export) -> Iterator[tuple[str, pd.DataFrame]]:
    """A table too long for one sheet goes on in the next."""
    for page, first in enumerate(range(0, len(table.frame), _SHEET_ROWS - 1)):
        yield table.name + f"_{page + 1}" * bool(page), table.frame.iloc[first : first + _SHEET_ROWS - 1]


def _defused(value: Any) -> Any:
    if value is None or isinstance(value, Real):
        return value
    text = str(value)
    return "'" + text if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text


def _frame(scenario: Scenario, of: str, timed: bool, split: bool, labelled: bool) -> pd.DataFrame:
    table = scenario.intervals(of, split=split) if timed else scenario.summary(of, split=split)
    periods = len(table.edges) - 1
    measures = _measures(table, timed, scenario.replications > 1)
    columns: dict[str, Any] = {"scenario": [scenario.label] * (len(table.keys) * periods)} if labelled else {}
    taken = {"scenario", "start", "end", "clock", *measures}
    for depth, name in enumerate(("name", *scenario.by) if split else ("name",)):
        labels = pd.Series([key[depth] for key in table.keys], dtype=object)
        columns[free_name(name, taken | set(columns))] = labels.repeat(periods).reset_index(drop=True)
    if timed:
        columns |= {
            "start": np.tile(table.edges[:-1], len(table.keys)),
            "end": np.tile(table.edges[1:], len(table.keys)),
        }
        if scenario.clock.has_start:
            columns["clock"] = scenario.clock.labels(table.edges[:-1]) * len(table.keys)
    return pd.DataFrame(columns | measures)


def _measures(table: Figures, timed: bool, replicated: bool) -> dict[str, np.ndarray]:
    columns = {}
    for measure in table.measures:
        if timed and measure not in _BY_INTERVAL:
            continue
        mean, low, high, _ = (each.ravel() for each in table[measure])
        columns[measure] = mean.astype(np.int64) if np.isfinite(mean).all() and not (mean % 1).any() else mean
        if replicated and (not timed or measure in _WITH_INTERVAL):
            columns |= {f"{measure}_low": low, f"{measure}_high": high}
    return columns


def _headlines(scenarios: Sequence[Scenario], figures: Sequence[headline.Headline]) -> pd.DataFrame:
    rows = []
    for scenario in scenarios:
        for change in headline.changes(scenario, scenarios[0], figures):
            figure = change.headline
            row: dict[str, Any] = {
                "scenario": scenario.label,
                "figure": figure.label.replace("\N{NO-BREAK SPACE}", " "),
            }
            row["unit"] = {"%": "share", "": "count", " ": None}.get(figure.unit, figure.unit)
            row |= {name: value.item() for name, value in figure.of(scenario)._asdict().items()}
            if scenario is not scenarios[0]:
                names = ("difference", "difference_low", "difference_high")
                row |= dict(zip(names, map(float, change.difference[:3]), strict=True), verdict=change.verdict)
            rows.append(row)
    return pd.DataFrame(rows)
