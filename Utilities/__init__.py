"""Builders, packaging and benchmarks. Not part of the installed product."""
