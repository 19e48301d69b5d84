"""Model how things flow through queues, booths, parking lots and machines.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

import lazy_loader

from simkit.compilation import shun_stale_build as _shun_stale_build
from simkit.limits import limits as limits  # at once, or the module of that name would stand in its place

_shun_stale_build()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
