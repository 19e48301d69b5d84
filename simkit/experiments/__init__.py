"""Many replications of one or more models: confidence intervals, comparisons and goals."""

from simkit.experiments.cost import Cost as Cost
from simkit.experiments.goal import Goal as Goal
from simkit.experiments.measure import Measure as Measure
from simkit.experiments.outcome import Experiment as Experiment
from simkit.experiments.outcome import load as load
from simkit.experiments.pools import connect as connect
from simkit.experiments.running import experiment as experiment
from simkit.experiments.scenarios import grid as grid
from simkit.experiments.warmup import Warmup as Warmup
from simkit.experiments.warmup import suggest_warmup as suggest_warmup
