"""Image similarity, distances between sets, and statistical tests."""
