"""The same 3D layers, computed in the ways that suit a CPU. Their weights keep their names."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def suit_to_processor(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.InstanceNorm3d) and not layer.affine:
            forward: Any = _instance_norm
        elif _doubles_to_one_channel(layer):
            forward = _by_taps
        elif isinstance(layer, nn.Conv3d | nn.ConvTranspose3d):
            forward = _guarded
        else:
            continue
        layer.forward = partial(forward, layer)  # type: ignore[method-assign]


def _instance_norm(layer: nn.InstanceNorm3d, values: Tensor) -> Tensor:
    """Torch's own copies its input out of channels-last and back. Batch norm does not."""
    scans = [
        functional.batch_norm(scan, None, None, training=True, eps=layer.eps)
        for scan in (values.split(1) if len(values) > 1 else [values])
    ]
    return torch.cat(scans) if len(scans) > 1 else scans[0]


def _doubles_to_one_channel(layer: nn.Module) -> bool:
    if not isinstance(layer, nn.ConvTranspose3d) or layer.out_channels > 1:
        return False
    settings = layer.kernel_size, layer.stride, layer.padding, layer.output_padding
    return settings == ((3, 3, 3), (2, 2, 2), (1, 1, 1), (1, 1, 1))


def _by_taps(layer: nn.ConvTranspose3d, values: Tensor) -> Tensor:
    """One channel leaves vector lanes idle. So one product gives all 27 taps, which are added."""
    count, channels, *shape = values.shape
    voxels = values.movedim(1, -1).reshape(-1, channels)
    taps = (layer.weight.reshape(channels, 27).T @ voxels.T).view(3, 3, 3, count, *shape)
    for axis in (-3, -2, -1):
        before, even, after = taps.unbind()
        from_next = functional.pad(before, (0, 0) * (-1 - axis) + (-1, 1))
        taps = torch.stack([even, after + from_next], axis).flatten(axis - 1, axis)
    return taps[:, None] if layer.bias is None else taps[:, None] + layer.bias


def _guarded(layer: Any, values: Tensor) -> Tensor:
    """oneDNN's bfloat16 gradients are garbage when a volume is thinner than the kernel."""
    if min(values.shape[2:]) >= max(layer.kernel_size) or not torch.is_autocast_enabled("cpu"):
        return type(layer).forward(layer, values)
    with torch.autocast("cpu", enabled=False):
        return type(layer).forward(layer, values.float()).bfloat16()
