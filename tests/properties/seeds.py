"""The seeds that the properties are tried on. SIMKIT_SEEDS=5000 tries more of them."""

import os

SEEDS = range(int(os.environ.get("SIMKIT_SEEDS", 300)))


def holds_for(seeds, check):
    """What `check` gives for each seed. A failure names its seed."""
    found = []
    for seed in seeds:
        try:
            found.append(check(seed))
        except Exception as error:
            error.add_note(f"In the model of seed {seed}")
            raise
    return found
