"""Scans: reading, registration, SUVR, the atlas and simulation."""
