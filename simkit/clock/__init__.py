"""Units of time and clock times."""

from simkit.clock.clock import Clock as Clock
