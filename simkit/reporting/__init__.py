"""Plots, the report and the player. They read tables and logs, and never run a model."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["plot"])
