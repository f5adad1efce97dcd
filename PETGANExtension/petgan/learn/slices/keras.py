"""Kang's generators from Keras files. Only arrays are read, so nothing in a file is run."""

import math
import re
from collections import defaultdict
from pathlib import Path

import h5py
import torch
from torch import Tensor

from petgan.core.errors import PetganError
from petgan.learn.slices.kang import KangGenerator

# Kang's generator has 2.8 million weights.
_MOST_WEIGHTS = 5_000_000
_WEIGHT_NAME = re.compile(r"(embedding|dense|conv2d|batch_normalization)(?:_(\d+))?/(\w+):0$")
_RENAMED = {
    "embeddings": "weight",
    "kernel": "weight",
    "bias": "bias",
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}
_LAYERS = {
    "embedding": ["embedding"],
    "dense": ["dense"],
    "conv2d": [*(f"convolutions.{index}" for index in range(4)), "output"],
    "batch_normalization": [f"norms.{index}" for index in range(4)],
}


def read_generator(path: Path) -> KangGenerator:
    if not path.is_file():
        raise PetganError(f"{path} does not exist. Check the path.")
    try:
        weights = _torch_weights(_read_layers(path))
        generator = KangGenerator(channels=len(weights["output.bias"]))
        generator.load_state_dict(weights)
    except OSError as error:
        raise PetganError(
            f"{path} is not a whole HDF5 file. Download it again, and unpack it if it is zipped."
        ) from error
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise PetganError(
            f"{path} does not hold a generator with Kang's architecture. "
            "Give a file such as gen_model_NC_e11600.h5."
        ) from error
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise PetganError(f"{path} holds weights that are not numbers. Download it again.")
    return generator.eval()


def _read_layers(path: Path) -> dict[str, dict[int, dict[str, Tensor]]]:
    """Arrays by kind of layer, layer number and name. Keras numbers layers as they are made."""
    layers: dict[str, dict[int, dict[str, Tensor]]] = defaultdict(lambda: defaultdict(dict))
    room = _MOST_WEIGHTS

    def read(name: str, item: h5py.Dataset | h5py.Group) -> None:
        nonlocal room
        match = _WEIGHT_NAME.search(name)
        if match and isinstance(item, h5py.Dataset) and not name.startswith("optimizer_weights"):
            room -= math.prod(item.shape)
            # HDF5 can point at other files, and name plug-ins to unpack data with.
            filtered = item.id.get_create_plist().get_nfilters()
            if room < 0 or item.external or item.is_virtual or filtered or item.dtype.kind != "f":
                raise ValueError(name)
            layers[match[1]][int(match[2] or 0)][match[3]] = torch.tensor(item[()].astype("f4"))

    with h5py.File(path, "r") as stored:
        stored.visititems(read)
    return layers


def _torch_weights(layers: dict[str, dict[int, dict[str, Tensor]]]) -> dict[str, Tensor]:
    weights = {}
    for kind, names in _LAYERS.items():
        for name, number in zip(names, sorted(layers[kind]), strict=True):
            for part, array in layers[kind][number].items():
                if part == "kernel":
                    array = array.T if kind == "dense" else array.permute(3, 2, 0, 1)
                weights[f"{name}.{_RENAMED[part]}"] = array
    return weights
