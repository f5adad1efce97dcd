"""Each module times one job beside its peer, in the same run."""
