"""What each task does: the steps that join imaging, learning, statistics and reports."""
