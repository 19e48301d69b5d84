"""The load that each station and Resource is offered, worked out from a model without running it."""

from simkit.model.load.routes import blocking_lines as blocking_lines
from simkit.model.load.table import Loads as Loads
from simkit.model.load.table import offered_load as offered_load
