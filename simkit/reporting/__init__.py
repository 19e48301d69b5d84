"""Plots, the report and the player. They read tables and logs, and never run a model."""
