"""The generators. Each takes an aligned T1, [batch, 1, x, y, z], and returns SUVR."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai.networks.nets import UNet
from torch import Tensor, nn

from petgan.learn.devices import Compute, explained_memory_errors
from petgan.learn.filters import coordinates, sample_at, smooth
from petgan.learn.weights import load_network

_LEAKY = ("leakyrelu", {"negative_slope": 0.2, "inplace": True})
BRIGHTEST = 3.0
MEAN_MAP_SHAPE = (48, 56, 48)


def standardise(mri: Tensor) -> Tensor:
    """A T1 in units of its mean over the middle of the brain, whatever the scanner's scale."""
    middle = (coordinates(mri) ** 2).sum(1, keepdim=True) < 0.5**2
    mean = (mri * middle).sum((2, 3, 4), keepdim=True) / middle.sum()
    return (mri / mean.clamp_min(1e-20)).clamp(0, BRIGHTEST)


class PaperGenerator(nn.Module):
    """Yan's 3D U-Net. It has no input for the burden, and sees whole volumes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        channels = [width * factor for factor in (1, 2, 4, 8, 8)]
        self.unet = UNet(3, 1, 1, channels, strides=(2, 2, 2, 2), act=_LEAKY, norm="instance")

    def forward(self, mri: Tensor, centiloid: Tensor, place: Tensor | None = None) -> Tensor:
        return self.unet(mri - 1).float()


class BurdenGenerator(nn.Module):
    """A residual U-Net that draws two maps: uptake with no amyloid, and what 100 Centiloids add.

    Binding adds to the non-specific signal, so uptake is linear in the burden by construction,
    and the network cannot trade the requested burden for a guess from the anatomy. It starts from
    the cohort's `mean_maps`, which also tell it where in the head it is.
    """

    mean_maps: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean_maps", torch.zeros(1, 2, *MEAN_MAP_SHAPE))
        channels = [width * factor for factor in (1, 2, 3, 4)]
        self.unet = UNet(
            3,
            3,
            8,
            channels,
            strides=(2, 2, 2),
            num_res_units=2,
            act=_LEAKY,
            norm=None,  # type: ignore[arg-type]
        )
        self.maps = nn.Conv3d(8, 2, 1)

    def forward(self, mri: Tensor, centiloid: Tensor, place: Tensor | None = None) -> Tensor:
        """`place` holds the `coordinates` of a patch's voxels in the whole grid."""
        place = coordinates(mri) if place is None else place
        means = sample_at(self.mean_maps, place).expand(len(mri), -1, -1, -1, -1)
        features = torch.cat([2 * (mri - 1), means - 0.5], 1)
        features = features.contiguous(memory_format=torch.channels_last_3d)
        maps = means + self.maps(self.unet(features)).float()
        pet = maps[:, :1] + maps[:, 1:] * centiloid.view(-1, 1, 1, 1, 1) / 100
        return smooth(pet)  # Cancels the checkerboard of transposed convolutions.


GENERATORS = {"paper": PaperGenerator, "modern": BurdenGenerator}


class Translator:
    """A trained generator, for arrays."""

    def __init__(
        self, weights: Path, preset: str, network: dict[str, Any], compute: Compute
    ) -> None:
        self._compute = compute
        generator = load_network(weights, lambda: GENERATORS[preset](network["width"]))
        self._generator = compute.place(generator)

    def __call__(self, mri: np.ndarray, centiloids: list[float]) -> np.ndarray:
        """A PET for each burden, from one pass of the network."""
        compute = self._compute
        with torch.inference_mode(), explained_memory_errors():
            standard = standardise(compute.tensor(np.nan_to_num(mri)).float()[None, None])
            with compute.autocast():
                pet = self._generator(standard, compute.tensor(np.array(centiloids, np.float32)))
            return pet[:, 0].clamp_min(0).cpu().numpy()
