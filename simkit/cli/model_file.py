"""A user's model file: its imports, its scenarios and its report options."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from simkit.cli.settings import typed
from simkit.errors import InputError, ModelError
from simkit.experiments.goal import Goal, as_goals, targets_of
from simkit.experiments.measure import Measure, as_measures
from simkit.experiments.payload import own_modules
from simkit.limits import limits
from simkit.model import Model
from simkit.values.base import brief

BASE = "Base"
REPORT_OPTIONS = ("every", "by", "within", "replications", "seed")
_MODULE = "__model__"
"""Not the file's own name, which may be that of a library, such as queue.py."""


@dataclass(frozen=True)
class BuiltScenario:
    model: Model
    parameters: dict[str, Any]
    """Every argument of build, defaults included."""


class ModelFile:
    """A model file. Its code may run only within `active()`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.scenarios: dict[str, BuiltScenario] = {}
        """Checked models by label. The first is the base."""
        self.options: dict[str, Any] = {}
        self.measures: dict[str, Measure] = {}
        self.goals: list[Goal] = []
        self.build: Callable[..., Model]
        self.fixed: dict[str, Any] = {}
        """The arguments of `build` that --set gives."""
        self.search: Any = None
        """The file's OPTIMIZE, as it is written."""
        self.description = ""
        self.building: str | None = None
        """The scenario that is being built, unless that is the base."""
        self._folder = os.path.dirname(os.path.realpath(path))
        # Last, so that a neighbour such as packaging.py cannot take the place of a library that simkit needs.
        self._search_path = [*sys.path, self._folder]
        self._modules: dict[str, ModuleType] = {}
        self._limits = asdict(limits)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Put the file's own modules, search path and limits in force, and afterwards out of other files' sight."""
        modules, search_path, usual_limits = set(sys.modules), sys.path[:], asdict(limits)
        sys.modules.update(self._modules)
        sys.path[:] = self._search_path
        _set_limits(self._limits)
        try:
            yield
        finally:
            # A folder with no __init__.py has no file, and is known by the modules in it.
            added = [os.path.abspath(each) for each in sys.path if each not in search_path] + [self._folder]
            packages = {_MODULE} | {
                name.partition(".")[0]
                for name, module in own_modules().items()
                if any(Path(os.path.abspath(str(module.__file__))).is_relative_to(each) for each in added)
            }
            own = [name for name in sys.modules.keys() - modules if name.partition(".")[0] in packages]
            self._modules = {name: sys.modules.pop(name) for name in own}
            self._search_path, self._limits = sys.path[:], asdict(limits)
            sys.path[:] = search_path
            _set_limits(usual_limits)

    def load(self, settings: Mapping[str, str], only: Callable[[list[str]], list[str]] = list) -> None:
        """Run the file, then build and check its scenarios, or `only` some.

        `settings` change the base, and every scenario that does not set the same parameter itself.
        """
        module = self._run_source()
        build = getattr(module, "build", None)
        if not callable(build):
            raise ModelError(f"{self.path} has no function build. Add `def build():`, which returns the sk.Model.")
        self.description = inspect.cleandoc(module.__doc__ or build.__doc__ or "")
        self.options = self._checked_options(getattr(module, "REPORT", {}))
        self.measures = as_measures(getattr(module, "MEASURES", None), "MEASURES")
        self.goals = as_goals(getattr(module, "GOALS", None), "GOALS")
        signature = inspect.signature(build)
        self._require_parameters(signature, settings, "--set")
        given = {name: typed(name, text, signature.parameters.get(name)) for name, text in settings.items()}
        self.build, self.fixed, self.search = build, given, getattr(module, "OPTIMIZE", None)
        changes = self._changes(getattr(module, "SCENARIOS", {}), signature, given)
        base = next(iter(changes))
        for label in only(list(changes)):
            self.building = None if label == base else label
            arguments = changes[label] | given if label == base else given | changes[label]
            self.scenarios[label] = self._built(build, signature, arguments)
        self.building = None
        if len(self.scenarios) == len(changes):  # a name may be in one of the others alone
            targets_of(self.goals, self.measures, [each.model.blueprint for each in self.scenarios.values()])

    def _run_source(self) -> ModuleType:
        if self.path.is_dir():
            raise InputError(f"{self.path} is a folder. Name the model files in it, such as {self.path / '*.py'}.")
        if not self.path.exists():
            meant = self.path.with_name(f"{self.path.name}.py")
            mend = f"Did you mean {meant}?" if meant.is_file() else "To start a model, use `simkit new FILE`."
            raise InputError(f"There is no file {self.path}. {mend}")
        if self.path.suffix.lower() != ".py":
            raise InputError(f"{self.path} is not a model file. Name the .py file that defines build().")
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        module.__file__ = str(self.path.resolve())
        exec(compile(self.path.read_bytes(), module.__file__, "exec", dont_inherit=True), vars(module))
        return module

    def _checked_options(self, options: Any) -> dict[str, Any]:
        if not isinstance(options, Mapping) or not set(options) <= set(REPORT_OPTIONS):
            raise ModelError(
                f"REPORT in {self.path} is {brief(options)}. It must be a dict with any of the keys "
                f'{", ".join(REPORT_OPTIONS)}, such as {{"every": "30min"}}.'
            )
        return dict(options)

    def _changes(self, scenarios: Any, signature: inspect.Signature, given: dict[str, Any]) -> dict[str, Any]:
        """The arguments of each scenario, with the base first."""
        if not isinstance(scenarios, Mapping) or not all(isinstance(each, Mapping) for each in scenarios.values()):
            raise ModelError(
                f"SCENARIOS in {self.path} must give a dict of build's arguments for each label, "
                'such as {"Four booths": {"booths": 4}}.'
            )
        changes = {str(label): dict(arguments) for label, arguments in scenarios.items()}
        for label, arguments in changes.items():
            self._require_parameters(signature, arguments, f"The scenario {label!r}")
        bases = [label for label in changes if label.casefold() == BASE.casefold()]
        bases += [label for label, arguments in changes.items() if not arguments]
        bases += list(changes) if _missing(signature, given) else []
        return dict.fromkeys(bases[:1] or [BASE], {}) | changes  # noqa: RUF024 (one key, never changed)

    def _require_parameters(self, signature: inspect.Signature, names: Mapping[str, Any], giver: str) -> None:
        if any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values()):
            return
        if unknown := [name for name in names if name not in signature.parameters]:
            known = f"Its parameters are {', '.join(signature.parameters)}." if signature.parameters else "It has none."
            raise ModelError(f"{giver} gives {unknown[0]}, but build in {self.path} has no such parameter. {known}")

    def _built(
        self, build: Callable[..., Any], signature: inspect.Signature, arguments: dict[str, Any]
    ) -> BuiltScenario:
        if missing := _missing(signature, arguments):
            raise ModelError(
                f"build in {self.path} needs {missing[0]}. Give it a default, or use --set {missing[0]}=VALUE."
            )
        model = build(**arguments)
        if not isinstance(model, Model):
            raise ModelError(f"build in {self.path} returned {brief(model)}. End it with `return model`, an sk.Model.")
        if any(model is each.model and arguments for each in self.scenarios.values()):
            raise ModelError(f"build in {self.path} returns one Model for every scenario. Make it inside build.")
        model.check()
        defaults = {name: each.default for name, each in signature.parameters.items() if each.default is not each.empty}
        return BuiltScenario(model, defaults | arguments)


def _missing(signature: inspect.Signature, arguments: Mapping[str, Any]) -> list[str]:
    named = [each for each in signature.parameters.values() if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return [each.name for each in named if each.default is each.empty and each.name not in arguments]


def _set_limits(values: dict[str, int]) -> None:
    for name, value in values.items():
        setattr(limits, name, value)
