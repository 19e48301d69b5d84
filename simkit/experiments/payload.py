"""Packing a job, with the user's own code, into bytes that any worker can open."""

from __future__ import annotations

import io
import marshal
import pickle
import random
import site
import sys
import sysconfig
import uuid
from dataclasses import dataclass, field
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from simkit.errors import ModelError

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


@dataclass(frozen=True)
class Parcel:
    """A pickled object that is opened inside a task, where a failure is an error and not a broken worker."""

    content: bytes = field(repr=False, compare=False)
    has_generators: bool
    """Whether the user's code holds random generators of its own, which each worker would get a copy of."""
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def open(self) -> tuple[Any, list[Any]]:
        """The object, and those generators in it."""
        reader = pickle.Unpickler(io.BytesIO(self.content))
        return reader.load(), reader.load()


def pack(content: Any) -> Parcel:
    """Pickle `content`. Functions and classes from the user's own modules go whole, since workers may lack them."""
    import cloudpickle

    generators: list[Any] = []
    # Every scipy.stats distribution refers to NumPy's global generator, which simkit never draws from.
    shared = getattr(np.random.random, "__self__", None)

    class Packer(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if isinstance(obj, CodeType):  # cloudpickle would drop the file name, which an error should show
                return marshal.loads, (marshal.dumps(obj),)
            if isinstance(obj, _GENERATORS) and obj is not shared:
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
    return Parcel(file.getvalue(), bool(generators))


def own_modules() -> dict[str, ModuleType]:
    """The imported Python files that are neither installed packages, nor the standard library, nor simkit."""
    installed = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    return {
        name: module
        for name, module in sys.modules.copy().items()
        if type(module) is ModuleType
        and vars(module).get("__name__") == name
        and name.partition(".")[0] not in ("simkit", "__main__", "__mp_main__")
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and not file.startswith(installed)
        and "site-packages" not in file
    }
