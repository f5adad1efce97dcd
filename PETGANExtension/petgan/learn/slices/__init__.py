"""Florbetaben slices from noise (Kang et al. 2020)."""
