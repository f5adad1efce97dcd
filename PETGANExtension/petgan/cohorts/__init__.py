"""Cohort tables: reading, writing, and finding them in folders of scans."""
