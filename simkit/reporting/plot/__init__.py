"""Plots of a result or an experiment. Each takes `ax=` and returns the matplotlib Axes."""

from simkit.reporting.diagram import diagram
from simkit.reporting.plot.bars import compare, utilization
from simkit.reporting.plot.distribution import occupancy
from simkit.reporting.plot.over_time import counts, throughput, times
from simkit.reporting.plot.stays import histogram, timeline

__all__ = ["compare", "counts", "diagram", "histogram", "occupancy", "throughput", "timeline", "times", "utilization"]
