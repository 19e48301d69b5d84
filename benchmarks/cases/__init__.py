"""The models that are compared, each beside its hand-written twin."""

from . import classic, features, shipped

CASES = classic.CASES | features.CASES | shipped.CASES
