"""Distributions, choices and schedules, and the random streams that they draw from."""

from simkit.values.base import Value as Value
from simkit.values.distributions import Distribution as Distribution
from simkit.values.distributions import Empirical as Empirical
from simkit.values.distributions import Exponential as Exponential
from simkit.values.distributions import Gamma as Gamma
from simkit.values.distributions import Lognormal as Lognormal
from simkit.values.distributions import Normal as Normal
from simkit.values.distributions import Triangular as Triangular
from simkit.values.distributions import Uniform as Uniform
from simkit.values.distributions import Weibull as Weibull
from simkit.values.kinds import ValueKind as ValueKind
from simkit.values.questions import is_constant as is_constant
from simkit.values.questions import is_continuous as is_continuous
from simkit.values.questions import leaves as leaves
from simkit.values.questions import mean_of as mean_of
from simkit.values.questions import outcomes as outcomes
from simkit.values.questions import problems as problems
from simkit.values.questions import walk as walk
from simkit.values.schedule import Schedule as Schedule
from simkit.values.selectors import Attribute as Attribute
from simkit.values.selectors import By as By
from simkit.values.selectors import Choice as Choice
from simkit.values.selectors import Cycle as Cycle
from simkit.values.shift import Shift as Shift
from simkit.values.streams import Streams as Streams
from simkit.values.timetable import Timetable as Timetable
