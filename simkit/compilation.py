"""Which modules are compiled, and whether a build of them is in use. `setup.py` reads this too, so it stands alone."""

from __future__ import annotations

import os
import sys
import zlib
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

_PACKAGE = Path(__file__).parent
_COMPILED = ("engine/*.py", "running/*.py", "clock/grid.py", "*/loops/*.py")
_INTERPRETED = ("__init__", "attributes", "tokens")
"""The modules of the kernel that gain nothing by compiling."""


def sources() -> dict[str, Path]:
    """The source file of each module that is compiled."""
    files = sorted(file for pattern in _COMPILED for file in _PACKAGE.glob(pattern) if file.stem not in _INTERPRETED)
    return {".".join(("simkit", *file.relative_to(_PACKAGE).with_suffix("").parts)): file for file in files}


def library() -> str:
    """The name of the build of the sources as they now are. It has their checksum, so an edit changes it."""
    return f"_kernel_{zlib.crc32(b''.join(file.read_bytes() for file in sources().values())):08x}"


def why_interpreted() -> str | None:
    """Why the kernel runs from its sources, or None if it runs compiled."""
    if os.environ.get("SIMKIT_INTERPRETED"):
        return "SIMKIT_INTERPRETED is set"
    name = library()
    if any((_PACKAGE / f"{name}__mypyc{suffix}").exists() for suffix in EXTENSION_SUFFIXES):
        return None
    if any(_PACKAGE.glob(f"_kernel_*{EXTENSION_SUFFIXES[0]}")):
        return "it has been edited since it was compiled; install it again to compile it"
    return "it was installed with no C compiler at hand"


class _FromSource:
    """An import finder that passes over the extension modules, which Python would prefer to the sources."""

    def __init__(self) -> None:
        self._sources = sources()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self._sources[name]) if name in self._sources else None


def shun_stale_build() -> None:
    """See to it that the kernel runs compiled only if the build is that of its sources."""
    if why_interpreted():
        sys.meta_path.insert(0, _FromSource())
