"""Model how things flow through queues, booths, parking lots and machines.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

import lazy_loader

from simkit.limits import limits as limits  # at once, or the module of that name would stand in its place

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
