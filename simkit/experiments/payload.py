"""Packing an assignment, with the user's own code, into bytes that any worker can open."""

from __future__ import annotations

import io
import marshal
import os
import pickle
import platform
import random
import site
import sys
import sysconfig
import uuid
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from simkit.errors import ModelError
from simkit.version import __version__

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def versions() -> str:
    """What must be the same on a worker. Packed functions are bytecode, which each release of Python changes."""
    return f"{platform.python_implementation()} {sys.version_info[0]}.{sys.version_info[1]} and simkit {__version__}"


@dataclass(frozen=True)
class Payload:
    """A pickled object that is opened inside a task, where a failure is an error and not a broken worker."""

    content: bytes = field(repr=False, compare=False)
    has_generators: bool
    """Whether the user's code holds random generators of its own, which each worker would get a copy of."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    versions: str = field(default_factory=versions)

    def open(self) -> tuple[Any, list[Any]]:
        """The object, and those generators in it."""
        reader = pickle.Unpickler(io.BytesIO(self.content))
        return reader.load(), reader.load()


def pack(content: Any) -> Payload:
    """Pickle `content`. Functions and classes from the user's own modules go whole, since workers may lack them."""
    import cloudpickle

    generators: list[Any] = []
    shared = {id(_global_generator(module)): module for module in ("random", "numpy.random")}

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if isinstance(obj, CodeType):  # cloudpickle would drop the file name, which an error should show
                return marshal.loads, (marshal.dumps(obj),)
            if id(obj) in shared:  # a copy would not follow the run's seed, as the worker's own does
                return _global_generator, (shared[id(obj)],)
            if isinstance(obj, _GENERATORS):
                generators.append(obj)
            return super().reducer_override(obj)

    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for name, module in own_modules().items() if name not in registered]
    packer = Packer(file := io.BytesIO())
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        packer.dump(content)
        packer.dump(list(generators))
    except Exception as error:
        raise ModelError(
            f"The model cannot be sent to workers: {error}. Its functions may not hold on to an open file, a "
            "connection or the like. Open that inside the function, or run in this process with jobs=1."
        ) from error
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
    return Payload(file.getvalue(), bool(generators))


def _global_generator(module: str) -> Any:
    """The object behind a module's functions. Distributions of scipy.stats hold NumPy's."""
    return sys.modules[module].random.__self__


def own_modules() -> dict[str, ModuleType]:
    """The imported Python files that are neither installed packages, nor the standard library, nor simkit."""
    return {
        name: module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType
        and vars(module).get("__name__") == name
        and name.partition(".")[0] not in ("simkit", "__main__", "__mp_main__")
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and is_own_file(file)
    }


def is_own_file(path: str) -> bool:
    """Whether a file lies outside the standard library, the installed packages and simkit."""
    return _is_own_folder(os.path.dirname(os.path.abspath(path)))


@cache
def _is_own_folder(folder: str) -> bool:
    libraries: list[Any] = [
        sysconfig.get_path("stdlib"),
        Path(os.__file__).parent,
        *site.getsitepackages(),
        Path(__file__).parents[1],
    ]
    # Resolved, since one folder may go by several names, as under Homebrew's opt/ and Cellar/.
    inside = any(Path(folder).resolve().is_relative_to(Path(each).resolve()) for each in libraries)
    return not inside and {"site-packages", "dist-packages"}.isdisjoint(Path(folder).parts)
