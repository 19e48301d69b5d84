"""Reading `--set name=value`, in the light of the parameter that it sets."""

from __future__ import annotations

import ast
import inspect
import math
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from simkit.clock.notation import is_number, length_in_seconds
from simkit.errors import ModelError

_WORDS = {"true": True, "false": False, "none": None}
_SWITCHES = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
_NUMBERS = {"int", "float"}


def split_settings(settings: Sequence[str]) -> dict[str, str]:
    """The text given for each name."""
    texts: dict[str, str] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not name or not equals:
            raise ModelError(f"--set {setting} needs a name and a value, with no space between: --set booths=4.")
        if texts.setdefault(name, text) != text:
            raise ModelError(f"--set gives {name} twice. Keep one, and compare values through SCENARIOS.")
    return texts


def literal(text: str) -> Any:
    """The number, list, True, False or None that the text spells, or else the text."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's parser remarks on text such as 30in
            return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def literals(**texts: str | None) -> dict[str, Any]:
    """The `literal` of each option that was given."""
    return {name: literal(text) for name, text in texts.items() if text is not None}


def typed(name: str, text: str, parameter: inspect.Parameter | None) -> Any:
    """The text as the kind of value that the parameter is annotated with, or else has as its default."""
    value = literal(text)
    if parameter is None:
        return value
    declared = _annotated_types(parameter)
    types = declared or {type(parameter.default).__name__}
    if value is None and ("None" in declared or parameter.default is None or not (declared or types & {"str", "bool"})):
        return None
    types -= {"None"}
    if types == {"bool"}:
        if text.lower() not in _SWITCHES:
            raise ModelError(f"--set {name}={text}: {name} must be true or false.")
        return _SWITCHES[text.lower()]
    if types <= {"Path", "PosixPath", "WindowsPath"}:
        return Path(os.path.expanduser(text))
    if types == {"str"}:
        # In the place of "8h", 480 is a time too. Anywhere else, digits may well be a label.
        is_time = is_number(value) and length_in_seconds(parameter.default) is not None
        return value if is_time or isinstance(value, str) else text
    if types <= _NUMBERS and (declared or length_in_seconds(text) is None):
        return _number(name, text, whole=declared - {"None"} == {"int"})
    return value


def _annotated_types(parameter: inspect.Parameter) -> set[str]:
    """By name, since annotations may be text that cannot be evaluated."""
    annotation = parameter.annotation
    if annotation is parameter.empty:
        return set()
    written = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    if written.startswith("Optional["):
        written = written.removeprefix("Optional[").removesuffix("]") + "|None"
    return {each.strip().rpartition(".")[2] for each in written.split("|")}


def _number(name: str, text: str, whole: bool) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number) or (math.isinf(number) and text[-1].isdigit()) or (whole and not number.is_integer()):
        wanted = "a whole number, such as 4" if whole else "a number, such as 4 or 2.5"
        raise ModelError(f"--set {name}={text}: {name} must be {wanted}.")
    return int(text) if text.lstrip("+-").isdecimal() else int(number) if whole else number
