"""From a model to a decision: searches that answer a question, and say how sure the answer is."""

from simkit.decisions.answer import Answer as Answer
from simkit.decisions.calibrating import Calibration as Calibration
from simkit.decisions.calibrating import calibrate as calibrate
from simkit.decisions.optimizing import Optimum as Optimum
from simkit.decisions.optimizing import optimize as optimize
from simkit.decisions.rosters.roster import Roster as Roster
from simkit.decisions.rosters.roster import roster as roster
from simkit.decisions.sensitivities import Sensitivity as Sensitivity
from simkit.decisions.sensitivities import sensitivity as sensitivity
from simkit.decisions.sizing import Sizing as Sizing
from simkit.decisions.sizing import smallest as smallest
