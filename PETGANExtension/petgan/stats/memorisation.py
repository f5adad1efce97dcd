"""Which synthetic scans lie nearer to a training scan than any stranger should."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import stats

from petgan.stats.distances import squared_distances
from petgan.stats.verdict import ALPHA

# The threshold lies between these shares of the nearest stranger's distance. With few strangers
# the statistical bound would pass even a copy; with many, it trusts a normal tail too far.
_FLOOR, _CEILING = 0.6, 0.9
_STRAY = 8  # Standard deviations.
_CHUNK = 64


@dataclass(frozen=True)
class Matches:
    """For each scan: its nearest reference scan, how far that is, and whether it is mirrored."""

    nearest: np.ndarray
    distance: np.ndarray
    mirrored: np.ndarray


def match_fingerprints(
    scans: Iterable[np.ndarray], references: np.ndarray, leave_one_out: bool = False
) -> Matches:
    """`scans` yields [2, levels, pixels]; `references` is [scans, levels, pixels].

    Each level finds its own best match, so a patchwork of several subjects' slices is near too.
    """
    found: list[tuple[int, float, bool]] = []
    remaining = iter(scans)
    while chunk := list(islice(remaining, _CHUNK)):
        by_level = np.concatenate(chunk).swapaxes(0, 1) @ references.transpose(1, 2, 0)
        for correlations in np.split(by_level, len(chunk), axis=1):  # [levels, sides, references]
            if leave_one_out:
                correlations[:, :, len(found)] = -1
            side, nearest = divmod(int(correlations.mean(0).argmax()), len(references))
            best = correlations.max((1, 2)).mean()
            found.append((nearest, np.sqrt(max(2 - 2 * float(best), 0)), bool(side)))
    return Matches(*map(np.array, zip(*found, strict=True)))


def match_features(
    scans: np.ndarray, references: np.ndarray, leave_one_out: bool = False
) -> Matches:
    nearest, distance = [], []
    references = references.reshape(len(references), -1)
    for start in range(0, len(scans), 8 * _CHUNK):
        chunk = scans[start : start + 8 * _CHUNK]
        squared = squared_distances(references, chunk.reshape(len(chunk), -1)).T
        if leave_one_out:
            np.fill_diagonal(squared[:, start:], np.inf)
        nearest.append(squared.argmin(1))
        distance.append(np.sqrt(squared.min(1)))
    return Matches(np.concatenate(nearest), np.concatenate(distance), np.zeros(len(scans), bool))


def copy_threshold(held_out: np.ndarray, count: int) -> float:
    """The distance that `count` more strangers would all exceed, but for a chance of ALPHA.

    `held_out` holds real strangers' distances. The least of them would not do as the threshold:
    an honest set of the same size goes under it half the time.
    """
    logs = np.log(np.maximum(held_out, 1e-12))
    # A training subject who strayed into the held-out set must not drag the threshold down.
    logs = logs[logs >= np.median(logs) - _STRAY * stats.median_abs_deviation(logs, scale="normal")]
    nearest = np.exp(logs.min())
    if len(logs) < 2:
        return float(_FLOOR * nearest)
    reach = stats.t.isf(ALPHA / count, len(logs) - 1) * np.sqrt(1 + 1 / len(logs))
    bound = np.exp(logs.mean() - reach * logs.std(ddof=1))
    return float(np.clip(bound, _FLOOR * nearest, _CEILING * nearest))
