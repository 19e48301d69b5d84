"""Tests in real browsers. As a package, they share one of each and close it when they end."""

import pytest

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
"""Such a test keeps to those methods of a page that `firefox.Page` has."""
