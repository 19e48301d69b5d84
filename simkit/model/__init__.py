"""The model builder, and all that can be known of a model before it runs."""

from simkit.model.builder import Model as Model
