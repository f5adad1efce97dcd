"""Errors, progress, cohorts, spaces, model cards and results. Standard library only."""
