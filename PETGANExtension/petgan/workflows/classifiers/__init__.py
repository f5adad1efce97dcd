"""Training and using the amyloid and progression classifiers."""
