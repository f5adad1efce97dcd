"""Finding a cohort in a folder: sighting scans, pairing them into visits, and labelling those."""
