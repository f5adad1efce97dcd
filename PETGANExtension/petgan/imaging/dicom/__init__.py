"""DICOM: finding series, choosing one, and stacking its slices."""
