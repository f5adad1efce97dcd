"""DenseNet121 features, beside plain float32 torch at batch 32."""

import os
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from petgan.cohorts.table import read_cohort
from petgan.core.result import Cell, Table
from petgan.core.spaces import SUVR_RANGE
from petgan.learn.devices import choose_compute
from petgan.stats.distances import measure
from petgan.tasks.simulate import Simulate
from petgan.workflows.features import FeatureSource, published_weights
from petgan.workflows.prepared import load_slab
from Utilities.benchmarks.timing import show, time_side

_COMPARED = ("fid", "mmd", "kid", "nn_accuracy")


class PlainDenseNet:
    """MONAI's DenseNet121, used as its documentation shows. It shares no code with ours."""

    def __init__(self, weights: Path) -> None:
        from monai.networks.nets import DenseNet121

        self._network = DenseNet121(spatial_dims=2, in_channels=3, out_channels=1000).eval()
        self._network.features.load_state_dict(
            {
                re.sub(r"(denselayer\d+)", r"\1.layers", name.removeprefix("features.")): tensor
                for name, tensor in load_file(weights).items()
                if name.startswith("features.")
            }
        )

    @torch.no_grad()
    def __call__(self, slices: np.ndarray) -> np.ndarray:
        """SUVR slices [N, 95, 79] to [N, 1024]."""
        mean = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
        std = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
        features = []
        for batch in torch.tensor(slices).flip(1).div(SUVR_RANGE).clamp(0, 1).split(32):
            images = torch.nn.functional.interpolate(batch[:, None], (224, 224), mode="bilinear")
            features.append(self._network.features((images - mean) / std).relu().mean((2, 3)))
        return torch.cat(features).numpy()


def simulated_slabs(count: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        made = Simulate(count=count, space="mni", workers=1, out=Path(folder)).run()
        return np.stack([load_slab(row) for row in read_cohort(made.files["cohort"])])


def _extract(side: str, folder: Path) -> None:
    """In a process of its own, for its peak memory. Ours starts with an empty cache."""
    os.environ |= {"PETGAN_CACHE": str(folder / side), "PETGAN_PRECISION": side}
    slabs = np.load(folder / "slabs.npy")
    is_plain = side == "plain"
    extract = PlainDenseNet(published_weights()) if is_plain else FeatureSource(device="cpu").of
    batches = [np.concatenate(slabs)] if is_plain else list(slabs)
    extract(slabs[0, :4])
    start = time.perf_counter()
    features = np.concatenate([extract(batch) for batch in batches])
    print(time.perf_counter() - start)
    np.save(folder / f"{side}.npy", features)


def run() -> Table:
    sides = {"plain": "MONAI, float32, batch 32", "float32": "PETGAN, float32"}
    if choose_compute("cpu").bfloat16:
        sides["bfloat16"] = "PETGAN, bfloat16"
    rows: list[list[Cell]] = []
    with tempfile.TemporaryDirectory() as name:
        folder, seconds, metrics = Path(name), {}, {}
        np.save(folder / "slabs.npy", simulated_slabs(8))
        for side, title in sides.items():
            timed = time_side(__spec__.name, side, folder)
            features = np.load(folder / f"{side}.npy")
            seconds[side] = float(timed.output.splitlines()[-1]) / len(features)
            found = measure(features[: len(features) // 2], features[len(features) // 2 :])
            metrics[side] = np.array([found[metric] for metric in _COMPARED])
            changes = [f"{change:.2%}" for change in np.abs(metrics[side] / metrics["plain"] - 1)]
            ratio = seconds["plain"] / seconds[side]
            rows.append([title, 1000 * seconds[side], ratio, *changes, timed.peak_mb])
    return Table(
        f"DenseNet121 features, on {torch.get_num_threads()} threads",
        ["Implementation", "ms a slice", "Speed-up", *_COMPARED, "Peak MB"],
        rows,
        "288 simulated slices, and the change in each metric between their two halves.",
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        _extract(sys.argv[1], Path(sys.argv[2]))
    else:
        show(run())
