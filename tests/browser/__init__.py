"""Tests in a real browser. As a package, they share one Chromium and close it when they end."""
