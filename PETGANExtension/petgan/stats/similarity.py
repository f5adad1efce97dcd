"""How alike two volumes are, voxel by voxel."""

from dataclasses import dataclass

import numpy as np

WINDOW = 7
_PLANES = 8


@dataclass(frozen=True)
class Similarity:
    ssim: float
    ssim_brain: float
    psnr: float
    psnr_brain: float


def similarity(
    real: np.ndarray, other: np.ndarray, brain: np.ndarray, data_range: float
) -> Similarity:
    """NaN in `real` is missing, and left out. PSNR is capped at 100 dB, for identical volumes."""
    known = np.isfinite(real)
    real, other = np.where(known, real, 0), np.where(known, other, 0)
    inner = (slice(WINDOW // 2, -(WINDOW // 2)),) * 3
    ssim, squared_error = ssim_map(real, other, data_range), (real - other) ** 2

    def psnr(region: np.ndarray) -> float:
        error = squared_error[region].mean(dtype=np.float64) / data_range**2
        return float(-10 * np.log10(max(error, 1e-10)))

    return Similarity(
        ssim=float(ssim[known[inner]].mean(dtype=np.float64)),
        ssim_brain=float(ssim[(known & brain)[inner]].mean(dtype=np.float64)),
        psnr=psnr(known),
        psnr_brain=psnr(known & brain),
    )


def ssim_map(first: np.ndarray, second: np.ndarray, data_range: float) -> np.ndarray:
    """Wang et al. 2004, eq. 13, for every whole 7 × 7 × 7 window, with sample covariances."""
    if first.flags.f_contiguous and not first.flags.c_contiguous:
        return ssim_map(first.T, second.T, data_range).T
    # A few planes at a time stay in the processor's cache.
    starts = range(0, len(first) - WINDOW + 1, _PLANES)
    blocks = (slice(start, start + _PLANES + WINDOW - 1) for start in starts)
    return np.concatenate([_ssim(first[block], second[block], data_range) for block in blocks])


def _ssim(first: np.ndarray, second: np.ndarray, data_range: float) -> np.ndarray:
    c1, c2 = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2
    unbias = WINDOW**3 / (WINDOW**3 - 1)
    # With s = x + y and d = x - y, four local means give all five of SSIM's moments.
    s, d = (op(first, second, dtype=np.float32, order="C") for op in (np.add, np.subtract))
    mean_s, mean_d = _local_mean(s) ** 2, _local_mean(d) ** 2
    spread_s = (_local_mean(s * s) - mean_s) * unbias + 2 * c2
    spread_d = (_local_mean(d * d) - mean_d) * unbias
    mean_s += 2 * c1
    ssim = (mean_s - mean_d) * (spread_s - spread_d) / ((mean_s + mean_d) * (spread_s + spread_d))
    return ssim.reshape(-1, *s.shape[1:])[:, : 1 - WINDOW, : 1 - WINDOW]


def _local_mean(block: np.ndarray) -> np.ndarray:
    """Flat, so that every sum runs over contiguous memory. Windows that wrap round are junk."""
    _, rows, columns = block.shape
    sums = block.ravel()
    for stride in (rows * columns, columns, 1):
        two = sums[:-stride] + sums[stride:]
        four = two[: -2 * stride] + two[2 * stride :]
        sums = four[: -3 * stride] + sums[6 * stride :]
        sums += two[4 * stride : -stride]
    return np.pad(sums, (0, (WINDOW - 1) * (columns + 1))) / np.float32(WINDOW**3)
