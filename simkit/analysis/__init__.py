"""From the log of a run to stays, and from stays to every table."""

from simkit.analysis.questions import SCOPES as SCOPES
from simkit.analysis.result import Result as Result
from simkit.analysis.result import messages as messages
from simkit.analysis.table import Table as Table
from simkit.analysis.trace import stock_events as stock_events
from simkit.analysis.trace import trip_events as trip_events
