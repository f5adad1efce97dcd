"""Rigid and affine registration by Gauss-Newton.

The scan is modelled as a weighted sum of maps that are known at some points. The weights have a
closed form, so the fit maximises the share of the scan's variance that the maps explain.
"""

from dataclasses import dataclass

import numpy as np

from petgan.imaging.sampling import Sampler

# Head sizes vary by about 6%. This prior matters only where the scan says little.
_STRETCH_PRIOR = 0.15
TYPICAL_SIZE = 0.93  # Of a head, against the template.
_HEAD_RADIUS = 70.0
_PAIRS = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]


def _generators() -> np.ndarray:
    """Three shifts, three turns and six stretches, each as a 3 × 4 matrix."""
    generators = np.zeros((12, 3, 4))
    generators[range(3), range(3), 3] = 1
    for number, (row, column) in enumerate(_PAIRS[3:], start=3):
        generators[number, row, column], generators[number, column, row] = 1, -1
    for number, (row, column) in enumerate(_PAIRS, start=6):
        generators[number, row, column] = generators[number, column, row] = 1
    return generators


_GENERATORS = _generators()


@dataclass(frozen=True, eq=False)
class Model:
    """`maps` has shape (m, n): m maps at the n `points`. They must be able to sum to a constant."""

    points: np.ndarray
    maps: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    """`matrix` takes the model's points to the scan. `seen` is the share that lands on data."""

    matrix: np.ndarray
    explained: float
    seen: float
    weights: np.ndarray

    @property
    def merit(self) -> float:
        """A fit to a corner of the scan explains much of little, so it counts for less."""
        return self.explained - 0.4 * max(0.0, 0.85 - self.seen)


def solve_weights(maps: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Least squares that tolerates a map which the scan does not cover."""
    gram = (maps @ maps.T).astype(np.float64)
    gram += np.eye(len(gram)) * (1e-6 * gram.trace() / len(gram) + 1e-12)
    return np.linalg.solve(gram, maps @ values.T).astype(np.float32)


def fit_affine(
    scan: Sampler,
    model: Model,
    start: np.ndarray,
    rigid: bool = False,
    steps: int = 30,
    tolerance: float = 0.02,
) -> Fit:
    """Refine `start` until a step moves the head by less than `tolerance` mm."""
    count = 6 if rigid else 12
    generators = _GENERATORS[:count]
    reach = np.array([1.0] * 3 + [_HEAD_RADIUS] * (count - 3))
    matrix, gain, previous = start, 1.0, np.zeros(count)
    for _ in range(steps):
        values, gradients = scan(matrix, model.points)
        seen = np.isfinite(values)
        points, maps = model.points, model.maps
        if not seen.all():
            values, gradients, points, maps = (
                array.compress(seen, axis=-1) for array in (values, gradients, points, maps)
            )
        if seen.mean() < 0.15 or values.std() < 1e-4:
            return Fit(matrix, 0.0, 0.0, np.zeros(len(maps)))
        centred = values - values.mean()
        weights = solve_weights(maps, values)
        residual = values - weights @ maps
        variance = float(centred @ centred)
        unexplained = float(residual @ residual) / variance
        fit = Fit(matrix, 1 - unexplained, float(seen.mean()), weights)

        moments = gradients[:, None] * np.vstack([points, np.ones_like(values)])
        jacobian = generators.reshape(count, 12).astype(np.float32) @ moments.reshape(12, -1)
        slope = (jacobian @ (residual - unexplained * centred)).astype(np.float64) / variance
        jacobian -= solve_weights(maps, jacobian).T @ maps
        curvature = (jacobian @ jacobian.T).astype(np.float64) / variance
        if not rigid:
            strength = _STRETCH_PRIOR * unexplained
            slope[6:] += strength * _stretch(matrix)
            curvature[6:, 6:] += strength * np.eye(6)
        step = -np.linalg.solve(curvature + np.diag(1e-8 * reach**2), slope) * reach

        # Noise inflates the curvature, so steps that keep their direction are lengthened.
        agreement = step @ previous / (np.linalg.norm(step) * np.linalg.norm(previous) + 1e-12)
        gain = (
            min(gain * 1.5, 6.0) if agreement > 0.6 else max(gain / 2, 0.5 + (agreement >= 0) / 2)
        )
        previous, length = step, gain * float(np.linalg.norm(step))
        if length < tolerance:
            break
        change = np.eye(4)
        change[:3] += np.tensordot(step / reach, generators, 1) * gain * min(1.0, 15 / length)
        matrix = matrix @ (_without_stretch(change) if rigid else change)
    return fit


def nearest_rotation(linear: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(linear)
    return left @ right


def rigid_about(matrix: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The rigid transform nearest to `matrix` that sends `centre` to the same place."""
    rigid = _without_stretch(matrix)
    rigid[:3, 3] += (matrix[:3, :3] - rigid[:3, :3]) @ centre
    return rigid


def rotation(pitch: float = 0.0, roll: float = 0.0, yaw: float = 0.0) -> np.ndarray:
    """A 4 × 4 turn by degrees about the right, anterior and superior axes."""
    matrix = np.eye(4)
    for degrees, plane in ((pitch, [1, 2]), (roll, [2, 0]), (yaw, [0, 1])):
        cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        turn = np.eye(4)
        turn[np.ix_(plane, plane)] = [[cosine, -sine], [sine, cosine]]
        matrix = turn @ matrix
    return matrix


def _without_stretch(matrix: np.ndarray) -> np.ndarray:
    rigid = matrix.copy()
    rigid[:3, :3] = nearest_rotation(matrix[:3, :3])
    return rigid


def _stretch(matrix: np.ndarray) -> np.ndarray:
    linear = matrix[:3, :3] / TYPICAL_SIZE
    strain = (linear.T @ linear - np.eye(3)) / 2
    return np.array([strain[pair] for pair in _PAIRS])
