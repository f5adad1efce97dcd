"""The frames of a dynamic scan: choosing, realigning and averaging them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.imaging.formats.recording import Frame, Recording
from petgan.imaging.volume import Volume

# Minutes after injection for which each tracer's Centiloid equation was made.
LATE_WINDOWS = {
    "florbetaben": (90.0, 110.0),
    "florbetapir": (50.0, 60.0),
    "flutemetamol": (90.0, 110.0),
    "nav4694": (50.0, 70.0),
    "pib": (50.0, 70.0),
}
_LONG_SCAN_MINUTES, _EARLY_MINUTES = 40, 10
_USED = "Used the frames from {:g} to {:g} min after injection."


@dataclass(frozen=True)
class Scan:
    """A static volume, and how it was made. `notes` never name a patient or a file."""

    volume: Volume
    notes: tuple[str, ...] = ()
    frames: int = 1
    motion_mm: float = 0.0
    modality: str = ""  # These two are known where the headers that had to be read give them.
    tracer: str = ""


def select_frames(
    recording: Recording, numbers: tuple[int, ...], minutes: tuple[float, ...], for_suvr: bool
) -> tuple[list[Frame], list[str]]:
    """The frames in the window, in stored order, each with the duration that it counts for."""
    frames, notes = list(recording.frames), []
    if any(frame.duration is None for frame in frames) or not any(f.duration for f in frames):
        if minutes:
            raise PetganError("The scan gives no frame times. Choose frames with --frames.")
        notes += ["The frames' durations are unknown, so they count equally."] * (len(frames) > 1)
        frames = [replace(frame, duration=1.0) for frame in frames]
    elif not numbers and not minutes and len(frames) > 1:
        frames, notes = _late_frames(recording, for_suvr)
    if minutes:
        frames = _within(frames, recording.injection, *minutes)
        notes.append(_USED.format(*minutes))
    if numbers:
        if numbers[-1] > len(frames):
            raise PetganError(f"--frames asks for frame {numbers[-1]} of {len(frames)}. Lower it.")
        by_time = sorted(range(len(frames)), key=lambda index: frames[index].start or 0.0)
        frames = [frames[index] for index in sorted(by_time[numbers[0] - 1 : numbers[-1]])]
    return [frame for frame in frames if frame.duration] or frames[:1], notes


def average(frames: list[Frame], load: Callable[[Frame], Volume], progress: Progress) -> Scan:
    """In the pose of the first of the longest frames. Memory does not grow with their number."""
    if len(frames) == 1:
        return Scan(load(frames[0]))
    from petgan.imaging.motion import Realigner

    # Durations that differ by under a second are meant to be equal.
    anchor = min(frames, key=lambda frame: (-round(frame.duration or 0), frame.start or 0.0))
    reference = load(anchor)
    realigner = Realigner(reference)
    total, weights = np.zeros_like(reference.data, float), np.zeros_like(reference.data, float)
    motion = 0.0
    for frame in progress.track(frames, "Realigning frames"):
        volume, moved = (reference, 0.0) if frame is anchor else realigner.realign(load(frame))
        present = ~np.isnan(volume.data)
        np.add(total, volume.data * frame.duration, out=total, where=present)
        np.add(weights, frame.duration or 0.0, out=weights, where=present)
        motion = max(motion, moved)
    mean = np.divide(total, weights, out=np.full_like(total, np.nan), where=weights > 0)
    note = f"Averaged {len(frames)} frames by duration. The head moved up to {motion:.1f} mm."
    return Scan(reference.with_data(mean.astype(np.float32)), (note,), len(frames), motion)


def _span(frames: list[Frame], injection: float) -> np.ndarray:
    """Each frame's start and end, in minutes after injection."""
    starts, durations = np.array([(frame.start, frame.duration) for frame in frames], float).T
    return (np.column_stack([starts, starts + durations]) - injection) / 60


def _late_frames(recording: Recording, for_suvr: bool) -> tuple[list[Frame], list[str]]:
    """Early frames show blood flow, not amyloid, so a long scan keeps its tracer's window only."""
    frames, injection = list(recording.frames), recording.injection
    # A scan that is long enough to reach the window by itself started at injection.
    zero = min(frame.start or 0.0 for frame in frames) if injection is None else injection
    span = _span(frames, zero)
    if not np.ptp(span) > _LONG_SCAN_MINUTES:
        return frames, []
    window = LATE_WINDOWS.get(recording.tracer)
    if window and np.diff(np.clip(span, *window)).sum() >= (window[1] - window[0]) / 2:
        return _within(frames, zero, *window), [_USED.format(*window)]
    if for_suvr and injection is not None and span.min() < _EARLY_MINUTES:
        raise PetganError(
            f"The scan runs from injection to {span.max():.0f} min, and its tracer's late window "
            "is unknown or not covered. Choose the late frames, as in `petgan convert SCAN "
            "--minutes 50 70`, and use the converted file."
        )
    return frames, [
        f"The frames span {np.ptp(span):.0f} min, and all were averaged. "
        "For SUVR, choose the late ones with --frames or --minutes."
    ]


def _within(frames: list[Frame], injection: float | None, start: float, end: float) -> list[Frame]:
    """A frame that straddles an end of the window counts for its part inside."""
    if injection is None or any(frame.start is None for frame in frames):
        raise PetganError(
            "The scan gives no time of injection or of its frames. Choose frames with --frames."
        )
    span = _span(frames, injection)
    seconds = np.diff(np.clip(span, start, end))[:, 0] * 60
    if not (seconds > 0.5).any():
        raise PetganError(
            f"No frame lies from {start:g} to {end:g} min after injection: the scan runs from "
            f"{span.min():.0f} to {span.max():.0f} min. Change --minutes."
        )
    parts = zip(frames, seconds, strict=True)
    return [replace(frame, duration=float(part)) for frame, part in parts if part > 0.5]
