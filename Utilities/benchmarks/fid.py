"""FID of 80 against 80 samples of 1,024 features, beside torchmetrics."""

import sys
from importlib.util import find_spec

import numpy as np

from petgan.core.result import Cell, Table
from petgan.stats.distances import fid
from Utilities.benchmarks.timing import best_seconds, show, time_side


def torchmetrics_fid(real: np.ndarray, synthetic: np.ndarray) -> float:
    """The function behind its FrechetInceptionDistance, which takes images, not features."""
    import torch
    from torchmetrics.image.fid import _compute_fid

    sets = [torch.tensor(one, dtype=torch.float64) for one in (real, synthetic)]
    return float(_compute_fid(*(moment for one in sets for moment in (one.mean(0), one.T.cov()))))


_SIDES = {"torchmetrics": torchmetrics_fid, "petgan": fid}


def _time(side: str) -> None:
    real, synthetic = np.random.default_rng(0).gamma(2, 0.3, (2, 80, 1024)).astype(np.float32)
    print(best_seconds(lambda: _SIDES[side](real, synthetic)), _SIDES[side](real, synthetic))


def run() -> Table:
    rows: list[list[Cell]] = []
    peer = None
    for side in _SIDES:
        if not find_spec(side):
            rows.append([side, "missing", None, None, None])
            continue
        timed = time_side(__spec__.name, side)
        seconds, value = map(float, timed.output.split()[-2:])
        peer = seconds if side == "torchmetrics" else peer
        rows.append([side, 1000 * seconds, peer and peer / seconds, f"{value:.4f}", timed.peak_mb])
    return Table("FID at n = 80", ["Implementation", "ms", "Speed-up", "FID", "Peak MB"], rows)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        _time(sys.argv[1])
    else:
        show(run())
