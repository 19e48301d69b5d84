"""A figure measured over replications, beside its answer from outside."""

import math
from dataclasses import dataclass

import numpy as np

import simkit as sk


@dataclass(frozen=True)
class Comparison:
    figure: str
    expected: float
    measured: float
    error: float
    """The standard errors of both, combined."""

    @property
    def errors_apart(self):
        return (self.measured - self.expected) / self.error


def compare(model, figures, replications=20):
    """`figures` maps a label to (function of a result, expected value) and, if that has one, its standard error."""
    results = (sk.run(model, seed=1, replication=n, progress=False) for n in range(replications))
    samples = np.array([[read(result) for read, *_ in figures.values()] for result in results])
    comparisons = []
    for (label, (_, expected, *its_error)), sample in zip(figures.items(), samples.T, strict=True):
        sample = sample[~np.isnan(sample)]
        error = math.hypot(sample.std(ddof=1) / math.sqrt(len(sample)), *its_error)
        comparisons.append(Comparison(label, expected, sample.mean(), error))
    return comparisons


def measure(name, column, label=None, of="component", **options):
    """A function that reads one figure of a result's summary. `label` is the class, where it is split `by`."""
    key = (name,) if label is None else (name, label)

    def read(result):
        table = result.measure("system" if name == "System" else of, **options)
        return table[column][table.keys.index(key), 0]

    return read


def share(part, whole):
    return lambda result: part(result) / whole(result)
