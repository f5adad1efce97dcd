"""3D SSIM on Yan's grid, beside scikit-image."""

import numpy as np
from skimage.metrics import structural_similarity

from petgan.core.result import Table
from petgan.core.spaces import SUVR_RANGE, YAN
from petgan.stats.similarity import ssim_map
from Utilities.benchmarks.timing import best_seconds, show


def run() -> Table:
    first, noise = np.random.default_rng(0).random((2, *YAN.shape), np.float32)
    second = first + 0.3 * noise

    def peer() -> float:
        return float(structural_similarity(first, second, data_range=SUVR_RANGE))

    def ours() -> float:
        return float(ssim_map(first, second, SUVR_RANGE).mean(dtype=np.float64))

    theirs, mine = best_seconds(peer), best_seconds(ours)
    columns = ["scikit-image (s)", "Ours (s)", "Ratio", "Difference in SSIM"]
    return Table("3D SSIM", columns, [[theirs, mine, theirs / mine, abs(peer() - ours())]])


if __name__ == "__main__":
    show(run())
