"""A step-through animation of a run, as one self-contained page."""

from simkit.reporting.player.animation import Animation as Animation
from simkit.reporting.player.animation import animate as animate
