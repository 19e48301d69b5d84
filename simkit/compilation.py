"""Which modules are compiled, and whether a build of them is in use. `setup.py` reads this too, so it stands alone."""

from __future__ import annotations

import os
import sys
import zlib
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

_PACKAGE = Path(__file__).parent
_COMPILED = {"engine": ("engine/*.py", "running/*.py", "clock/grid.py"), "loops": ("*/loops/*.py",)}
"""Neither of these imports the other, so they are compiled side by side."""
_INTERPRETED = ("__init__", "attributes", "tokens")
"""The modules among them that gain nothing by compiling."""


def libraries() -> dict[str, list[Path]]:
    """The source files of each compiled library. Its name has their checksum, so an edit changes that."""
    found = {}
    for name, patterns in _COMPILED.items():
        files = sorted(file for each in patterns for file in _PACKAGE.glob(each) if file.stem not in _INTERPRETED)
        found[f"_kernel_{name}_{zlib.crc32(b''.join(file.read_bytes() for file in files)):08x}"] = files
    return found


def sources() -> dict[str, Path]:
    """The source file of each module that is compiled."""
    files = [file for each in libraries().values() for file in each]
    return {".".join(("simkit", *file.relative_to(_PACKAGE).with_suffix("").parts)): file for file in files}


def why_interpreted() -> str | None:
    """Why the kernel runs from its sources, or None if it runs compiled."""
    if os.environ.get("SIMKIT_INTERPRETED"):
        return "SIMKIT_INTERPRETED is set"
    if all(any((_PACKAGE / f"{name}__mypyc{end}").exists() for end in EXTENSION_SUFFIXES) for name in libraries()):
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
