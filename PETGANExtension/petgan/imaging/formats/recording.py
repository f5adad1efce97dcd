"""What every reader returns: a scan's frames, not yet loaded, and the limits on their size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from petgan.core.errors import PetganError
from petgan.imaging.volume import Volume

MAX_VOXELS = 300_000_000  # In one frame. A whole head at 0.4 mm has 262 million.
MAX_SIDE = 8192
MAX_FRAMES = 500
MAX_BYTES = 8 * 2**30  # Of all frames, unpacked.
MAX_HEADER_BYTES = 16 * 2**20
BEST_DEFLATE_RATIO = 1032
# Damage can lengthen a packed stream, so its checksum is sought this far past the voxels.
OVERRUN_BYTES = 2**18


@dataclass(frozen=True)
class Frame:
    """`start` and `duration` are in seconds, or None when the file does not say."""

    load: Callable[[], Volume]
    start: float | None = None
    duration: float | None = None


@dataclass(frozen=True)
class Recording:
    """`frames` are in stored order. `injection` is on the clock of their `start`."""

    frames: Sequence[Frame]
    injection: float | None = None
    notes: tuple[str, ...] = ()
    modality: str = ""
    tracer: str = ""


def check_size(path: Path, shape: Sequence[int], frames: int, voxel_bytes: int) -> None:
    """Refuse, from its header alone, what is not a volume or is past a limit."""
    size = " × ".join(map(str, shape))
    if len(shape) < 3 or min(shape) < 2 or frames < 1:
        raise PetganError(f"{path} is not a 3D scan: its size is {size}. Give the whole volume.")
    remedy = "If its header is right, crop or downsample the scan."
    if math.prod(shape) > MAX_VOXELS or max(shape) > MAX_SIDE:
        raise PetganError(
            f"{path} claims {size} voxels, over the limit of {MAX_VOXELS:,} in all and "
            f"{MAX_SIDE:,} a side. {remedy}"
        )
    if frames > MAX_FRAMES:
        raise PetganError(
            f"{path} claims {frames:,} frames, over the limit of {MAX_FRAMES}. "
            "Export the late frames only."
        )
    if (total := math.prod(shape) * frames * voxel_bytes) > MAX_BYTES:
        raise PetganError(
            f"{path} claims {total / 2**30:.1f} GB of voxels, over the limit of "
            f"{MAX_BYTES >> 30} GB. {remedy}"
        )


def damaged(path: Path) -> PetganError:
    return PetganError(f"{path} is truncated or damaged. Copy or export it again.")
