"""Measures simkit against its targets for speed and scale. Run: python -m benchmarks --help"""
