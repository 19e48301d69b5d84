"""The models that are compared, each beside its hand-written twin."""

from . import classic, features, shipped, wide

CASES = classic.CASES | features.CASES | wide.CASES | shipped.CASES
