"""Simulated amyloid PET with a known burden."""
