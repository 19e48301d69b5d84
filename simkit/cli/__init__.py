"""The `simkit` command."""

from __future__ import annotations

import io
import signal
import sys
import warnings


def main() -> None:
    """Run the command in `sys.argv`, and exit."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts and workers are cleared away
    warnings.formatwarning = lambda message, category, filename, lineno, line=None: f"Warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        from simkit.cli.commands import app  # slow enough for a Ctrl-C to land in
    except KeyboardInterrupt:
        sys.exit(130)
    app(prog_name="simkit")
