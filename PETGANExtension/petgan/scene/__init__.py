"""Results as MRML nodes. It needs Slicer or `slicer-core`, and no Qt."""
