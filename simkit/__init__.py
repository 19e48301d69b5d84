"""Model how things flow through queues, booths, parking lots and machines."""

from simkit.errors import DeadlockError as DeadlockError
from simkit.errors import InputError as InputError
from simkit.errors import ModelError as ModelError
from simkit.errors import RunError as RunError
from simkit.errors import SimkitError as SimkitError
from simkit.limits import limits as limits
from simkit.version import __version__ as __version__
