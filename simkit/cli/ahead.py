"""Writing the reports of many files side by side, since drawing one report keeps only one core busy."""

from __future__ import annotations

import multiprocessing
import signal
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from simkit.cli.model_file import ModelFile
from simkit.cli.reports import write_report

_FILES_FOR_EACH_CORE = 2
"""With fewer, the cores are better spent on the replications of one file at a time."""
_interrupted = False

Written = tuple[Path, list[str]]
"""The page of a report, and the warnings that came with it."""


@contextmanager
def written_ahead(
    options: Mapping[ModelFile, dict[str, Any]], settings: Mapping[str, str], out: Path
) -> Iterator[Callable[[ModelFile], Path | None]]:
    """Give a function that waits for the report of a file, which other processes are writing.

    It returns None if the caller must write the report: because there are few files, or because that one failed, and
    only a failure in the caller's own process can be explained.
    """
    from joblib import cpu_count

    if not 1 < (cores := cpu_count()) <= len(options) / _FILES_FOR_EACH_CORE:
        yield lambda _: None
        return
    pool = ProcessPoolExecutor(
        cores, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
    )
    futures = {
        file: pool.submit(_write, file.path, dict(settings), list(file.scenarios), out, each)
        for file, each in options.items()
    }

    def wait_for(file: ModelFile) -> Path | None:
        with suppress(BrokenExecutor):
            if written := futures[file].result():
                for text in written[1]:
                    warnings.warn(text, stacklevel=1)
                return written[0]
        return None

    try:
        yield wait_for
    finally:
        pool.shutdown(cancel_futures=True)


def _write(
    path: Path, settings: dict[str, str], labels: list[str], out: Path, options: dict[str, Any]
) -> Written | None:
    """In a worker. Ctrl-C reaches it only while it writes, so that it removes its draft. It then takes no more."""
    global _interrupted
    if _interrupted:
        return None
    file = ModelFile(path)
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with file.active(), warnings.catch_warnings(record=True) as caught:
            file.load(settings, only=lambda _: labels)
            del caught[:]  # the caller has loaded the file too, and has shown these
            page = write_report(file, out, jobs=1, progress=False, **options)
        return page, [str(each.message) for each in caught]
    except BaseException as error:
        _interrupted = isinstance(error, KeyboardInterrupt)
        return None
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
