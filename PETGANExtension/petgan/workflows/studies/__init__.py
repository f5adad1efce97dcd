"""Whether synthetic scans help a classifier: both papers' experiments, without leaks."""
