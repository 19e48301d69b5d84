"""Model how things flow through queues, booths, parking lots and machines."""

from simkit.analysis import Result as Result
from simkit.errors import DeadlockError as DeadlockError
from simkit.errors import InputError as InputError
from simkit.errors import ModelError as ModelError
from simkit.errors import RunError as RunError
from simkit.errors import SimkitError as SimkitError
from simkit.limits import limits as limits
from simkit.values import Attribute as Attribute
from simkit.values import By as By
from simkit.values import Choice as Choice
from simkit.values import Cycle as Cycle
from simkit.values import Empirical as Empirical
from simkit.values import Entity as Entity
from simkit.values import Exponential as Exponential
from simkit.values import Gamma as Gamma
from simkit.values import Lognormal as Lognormal
from simkit.values import Normal as Normal
from simkit.values import Schedule as Schedule
from simkit.values import Sim as Sim
from simkit.values import Triangular as Triangular
from simkit.values import Uniform as Uniform
from simkit.values import Weibull as Weibull
from simkit.version import __version__ as __version__
