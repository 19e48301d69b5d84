"""Saying what went wrong, and at which line of the user's own code."""

from __future__ import annotations

import linecache
import os
import shlex
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from simkit.errors import InputError, RunError, SimkitError

if TYPE_CHECKING:
    from simkit.cli.model_file import ModelFile

FAILED, INTERRUPTED = 1, 130
_MOST_LINES = 4

Line = tuple[str, int]


@contextmanager
def explained(file: ModelFile | None = None, arguments: Sequence[str] = ()) -> Iterator[None]:
    """Turn any failure in the block into a message and an exit status.

    `arguments` are those that `simkit run` needs to repeat a replication of this command.
    """
    try:
        yield
    except (typer.Exit, BrokenPipeError):
        raise
    except (Exception, KeyboardInterrupt, SystemExit) as error:
        if os.environ.get("SIMKIT_TRACEBACK"):
            traceback.print_exception(error)
        interrupted = isinstance(error, KeyboardInterrupt)
        print("Interrupted." if interrupted else _explanation(error, file, arguments), file=sys.stderr)
        _keep_what_finished(error)
        raise typer.Exit(INTERRUPTED if interrupted else FAILED) from None


def _explanation(error: BaseException, file: ModelFile | None, arguments: Sequence[str]) -> str:
    lines = _users_lines(error) or (_definitions(error, file) if file and isinstance(error, RunError) else [])
    # A full disk is no fault of the model, and a message that begins with the file's name needs no second one.
    blameless = isinstance(error.__cause__ or error, OSError) or (file and not file.scenarios and _names(error, file))
    where = f" in {file.path}" if file and (lines or not blameless) else ""
    scenario = f", scenario {file.building!r}" if file and file.building else ""
    parts = [f"Error{where}{scenario}: {_message(error)}", *map(_quoted, lines[-_MOST_LINES:])]
    if file and isinstance(error, RunError) and "replication" in vars(error):
        options = ["--scenario", str(vars(error)["scenario"])] if len(file.scenarios) > 1 else []
        options += ["--replication", str(vars(error)["replication"]), *arguments]
        parts.append(f"To repeat it: simkit run {shlex.join([str(file.path), *options])}")
    if file and isinstance(error, FileNotFoundError) and (file.path.parent / str(error.filename)).is_file():
        parts.append(f"That file is beside the model. Name it as Path(__file__).parent / {error.filename!r}.")
    if isinstance(error, SyntaxError) and ("null bytes" in str(error) or "can't decode" in str(error)):
        parts.append("Save the file as UTF-8 text.")
    if not lines and not isinstance(error, SimkitError | OSError | MemoryError | SyntaxError):
        parts.append("This may be a fault in simkit. Set SIMKIT_TRACEBACK=1 to see where it happened.")
    return "\n".join(parts)


def _names(error: BaseException, file: ModelFile) -> bool:
    return isinstance(error, SimkitError) and str(file.path) in str(error).partition(":")[0]


def _message(error: BaseException) -> str:
    if isinstance(error, SimkitError):
        return str(error)  # without its notes, which are for those who call simkit from Python
    if isinstance(error, SystemExit):
        return f'its code ends the program ({error!r}). Put that under `if __name__ == "__main__":`.'
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


def _users_lines(error: BaseException) -> list[Line]:
    """The user's lines on the way to an error and to its causes, outermost first."""
    lines: list[Line] = []
    link: traceback.TracebackException | None = traceback.TracebackException.from_exception(error, lookup_lines=False)
    while link:
        lines += [(frame.filename, frame.lineno or 0) for frame in link.stack]
        if getattr(link, "filename", None) and link.lineno:  # a SyntaxError
            lines.append((link.filename, int(link.lineno)))
        link = link.__cause__
    return [(name, number) for name, number in dict.fromkeys(lines) if _is_the_users(name)]


def _is_the_users(name: str) -> bool:
    from simkit.experiments.payload import is_own_file

    return os.path.isfile(name) and is_own_file(name)


def _definitions(error: RunError, file: ModelFile) -> list[Line]:
    """Where the components that an error names were made."""
    scenarios = [each.model.plan.network for each in file.scenarios.values()]
    named = [each for network in scenarios for each in network.components if repr(each.name) in str(error)]
    return list(dict.fromkeys(each.written_at for each in named if _is_the_users(each.written_at[0])))


def _quoted(line: Line) -> str:
    name, number = line
    path = Path(name)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"  {shown}, line {number}\n    {linecache.getline(name, number).strip()}".rstrip()


def _keep_what_finished(error: BaseException) -> None:
    """Save an experiment that was cut short, away from the reports, which stay as they were."""
    if (finished := getattr(error, "experiment", None)) is not None:
        with suppress(OSError, InputError):
            path = Path(tempfile.mkdtemp(prefix="simkit-")) / "unfinished.parquet"
            finished.save(path)
            print(f"The replications that finished are saved: sk.load({str(path)!r})", file=sys.stderr)
