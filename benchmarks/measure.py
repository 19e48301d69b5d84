"""Timing, and the sheet that puts each figure beside its target."""

import gc
import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field


def cpu_seconds(job: Callable[[], object]) -> float:
    gc.collect()  # so that no job pays for the garbage of the one before; the collector stays on
    start = time.process_time()
    job()
    return time.process_time() - start


def best(*jobs: Callable[[], object], rounds: int) -> list[float]:
    """The least CPU time of each job, with the jobs taken in turn."""
    timings = [[cpu_seconds(job) for job in jobs] for _ in range(rounds)]
    return [min(column) for column in zip(*timings, strict=True)]


def in_child(function, *arguments):
    """What the function returns in a new Python."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@dataclass
class Sheet:
    """What was asked for on the command line, the figures so far, and how many missed their targets.

    Each figure is printed as it comes. With `markdown` those lines go to stderr, and `tables()` is for stdout.
    """

    names: list[str]
    quick: bool
    markdown: bool = False
    missed: int = 0
    cells: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    """The text of each cell, by the table's first heading, the row and the column."""

    def wants(self, name: str) -> bool:
        return not self.names or name in self.names

    def rounds(self, usually: int) -> int:
        return 1 if self.quick else usually

    def say(self, line: str) -> None:
        print(line.rstrip(), file=sys.stderr if self.markdown else sys.stdout, flush=True)

    def show(self, label, value, unit, *, least=0, most=0, note="", table="Measure", column=None, sound=True) -> None:
        """Put down a figure, in a row of its own beside its target, or else in that `column` of the row `label`.

        A figure that is not `sound` misses its target whatever its value.
        """
        target = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
        missed = not (sound and value >= least and (not most or value <= most))
        self.missed += missed
        number = f"{value:,.0f}" if unit == "ms" else f"{value:.2f}"
        word = "MISSED" if missed else "met" if target else ""
        full = f"{label}, {column}" if column else label
        self.say(f"{full:<76} {number:>8} {unit:<9} {target:<13} {word:<7}{note}")

        figure = number if unit == "x" or (column and unit.startswith("x")) else f"{number} {unit}"
        figure += " (missed)" if missed else ""
        row = self.cells.setdefault(table, {}).setdefault(label, {})
        row.update({column: figure} if column else {"Figure": figure, "Target": target})

    def tables(self) -> str:
        """The figures as the tables of docs/performance.md."""
        tables = []
        for heading, rows in self.cells.items():
            columns = list(dict.fromkeys(column for row in rows.values() for column in row))
            lines = [[label, *(row.get(column, "") for column in columns)] for label, row in rows.items()]
            head, *body = (f"| {' | '.join(line)} |" for line in [[heading, *columns], *lines])
            tables.append("\n".join([head, "|---" * (len(columns) + 1) + "|", *body]))
        return "\n\n".join(tables)
