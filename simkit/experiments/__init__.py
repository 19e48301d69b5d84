"""Many replications of one or more models: confidence intervals, comparisons and sizing."""

from simkit.experiments.experiment import Experiment as Experiment
