"""Many replications of one or more models: confidence intervals, comparisons and sizing."""

from simkit.experiments.outcome import Experiment as Experiment
from simkit.experiments.outcome import load as load
