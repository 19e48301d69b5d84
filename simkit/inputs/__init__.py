"""Reading the analyst's own tables, and fitting distributions to samples."""

from simkit.inputs.arrivals import read_arrivals as read_arrivals
from simkit.inputs.fitting import Fit as Fit
from simkit.inputs.fitting import fit as fit
from simkit.inputs.layouts import read_table as read_table
from simkit.inputs.schedules import read_schedule as read_schedule
