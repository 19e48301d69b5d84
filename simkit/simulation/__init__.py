"""Building a model into running components, and running it."""

from simkit.simulation.simulation import Simulation as Simulation
from simkit.simulation.simulation import run as run

Sim = Simulation
"""The short name, for the `sim` of a function's signature."""
