"""`python -m simkit` is the `simkit` command."""

import sys
from pathlib import Path

from simkit.cli import main

if __name__ == "__main__":
    # Python put the working folder first, where its files would hide a model's own neighbours.
    if Path(sys.path[0]) == Path.cwd() != Path(__file__).parents[1]:
        del sys.path[0]
    main()
