"""Building a model into running components, and running it."""

from simkit.simulation.simulation import Simulation as Simulation
from simkit.simulation.simulation import run as run
