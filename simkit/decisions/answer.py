"""What every search gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from simkit.experiments import Experiment, display
from simkit.experiments.runner import Runner

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Answer(ABC):
    """The answer to a question about a model. `sk.report` takes one, and leads with it."""

    answer: str
    """The answer in words."""
    table: pd.DataFrame
    """What was tried."""
    experiment: Experiment | None
    """The runs that the answer rests on. None where Ctrl-C came before there were any."""
    chosen: Any = None
    """The scenario of `experiment` that a report describes in full. By default it is the first."""

    @abstractmethod
    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the evidence for the answer."""

    @abstractmethod
    def brief(self) -> pd.DataFrame:
        """The rows of `table` that a reader needs, written as text, under an index that has a name."""

    def __repr__(self) -> str:
        return display.as_text(self.answer, self.brief())

    def _repr_html_(self) -> str:
        return display.as_html(self.answer, self.brief())


@contextmanager
def keeping(runner: Runner, so_far: Callable[[], Answer | None]) -> Iterator[None]:
    """Show the progress of a search, and on Ctrl-C put the answer so far on the exception, as `.found`."""
    try:
        with runner:
            yield
    except KeyboardInterrupt as interrupt:
        found = so_far()
        kept = f"{found.answer}\nThis is the exception's .found; at a prompt, sys.last_value.found." if found else ""
        interrupt.args = (kept or "The search was interrupted before it had found anything.",)
        vars(interrupt).update(found=found, experiment=None)
        raise
