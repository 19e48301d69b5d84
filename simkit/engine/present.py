"""What users' functions read of a run for every entity, and so is compiled."""

from __future__ import annotations

from typing import Any, Final

from mypy_extensions import mypyc_attr

from simkit.engine.calendar import Calendar


@mypyc_attr(allow_interpreted_subclasses=True)
class Present:
    """The time and the random streams of a run."""

    def __init__(self, calendar: Calendar, streams: Any) -> None:
        self._calendar: Final = calendar
        self._streams: Final = streams
        self._named: Final[dict[object, object]] = {}

    @property
    def now(self) -> float:
        """The present time."""
        self._calendar.catch_up()
        return self._calendar.now

    def rng(self, name: Any) -> Any:
        """This run's random stream of that name, as a `numpy.random.Generator`."""
        if (stream := self._named.get(name)) is None:
            self._named[name] = stream = self._streams.generator("", name)
        return stream
