"""Networks and their training. Arrays in, arrays out."""

import os
from pathlib import Path

# Torch gets each large tensor fresh from Linux, and huge pages spare most of the page faults.
if Path("/sys/kernel/mm/transparent_hugepage").exists():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
