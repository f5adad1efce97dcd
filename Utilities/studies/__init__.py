"""The experiments behind the figures in docs/studies.md and docs/classifiers.md."""
