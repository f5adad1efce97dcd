"""A 3D convolution that a processor without bfloat16 computes with fewer multiplications."""

import math
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# With fewer, Winograd's transforms cost more than they save.
_FEWEST_CHANNELS, _FEWEST_VOXELS = 64, 200
_MANY_VOXELS = 3000
_POINTS = (0, 1, -1, 2, -2)


class Convolution(nn.Conv3d):
    """With no bias and "same" padding. Fastest when its input and weight are channels-last."""

    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1) -> None:
        super().__init__(inputs, outputs, size, stride, size // 2, bias=False)

    def forward(self, values: Tensor) -> Tensor:
        size, stride = self.kernel_size[0], self.stride[0]
        if not values.is_cpu or torch.is_autocast_enabled("cpu"):
            return super().forward(values)
        if size == 1:
            voxels = values[..., ::stride, ::stride, ::stride].permute(0, 2, 3, 4, 1).contiguous()
            return functional.linear(voxels, self.weight.flatten(1)).permute(0, 4, 1, 2, 3)
        count = values[:, 0].numel()
        if (
            (size, stride) != (3, 1)
            or self.in_channels < _FEWEST_CHANNELS
            or count < _FEWEST_VOXELS
        ):
            return super().forward(values)
        # Large tiles multiply least, but their kernels are larger, which pays only for many voxels.
        return _winograd(values, self.weight, 4 if count >= _MANY_VOXELS else 2)


class _KernelProduct(torch.autograd.Function):
    """Values [points, tiles, inputs] times kernels [outputs, 27, inputs] taken to those points.

    Taken there, the kernels are two to eight times as large. Making them again for the backward
    pass is faster than keeping them.
    """

    @staticmethod
    def forward(context: Any, values: Tensor, kernels: Tensor, into: Tensor) -> Tensor:
        context.save_for_backward(values, kernels, into)
        return values @ _apply(into, kernels).permute(1, 2, 0)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        values, kernels, into = context.saved_tensors
        at_points = _apply(into, kernels)
        of_values = gradient @ at_points.transpose(0, 1)
        # Fresh memory of this size costs as much as the product, so the old is written over.
        spent = at_points.view(len(into), len(kernels), -1)
        of_points = torch.bmm(gradient.mT, values, out=spent)
        return of_values, _apply(into.T, of_points.transpose(0, 1)), None


def _apply(matrix: Tensor, stack: Tensor) -> Tensor:
    return torch.bmm(matrix.expand(len(stack), -1, -1), stack)


def _winograd(values: Tensor, weight: Tensor, tile: int) -> Tensor:
    """Lavin and Gray 2016, eq. 8, along three axes. Every step is a matrix product."""
    batch, channels, *shape = values.shape
    into, kernel_into, back = zip(*(_transforms(tile, n) for n in shape), strict=True)
    points, counts = tile + 2, [math.ceil(length / tile) for length in shape]

    values, rows = values.permute(0, 2, 3, 4, 1), batch
    for matrix in into:
        values = _apply(matrix, values.reshape(rows, matrix.shape[1], -1))
        rows *= len(matrix)
    split = [size for count in counts for size in (points, count)]
    by_point = values.view(batch, *split, channels).permute(1, 3, 5, 0, 2, 4, 6, 7)
    values = _KernelProduct.apply(
        by_point.reshape(points**3, -1, channels),
        weight.permute(0, 2, 3, 4, 1).flatten(1, 3),
        torch.kron(torch.kron(*kernel_into[:2]), kernel_into[2]),
    )
    values = values.view(points, points, points, batch, *counts, -1).permute(3, 0, 4, 1, 5, 2, 6, 7)
    for matrix in reversed(back):
        rows //= matrix.shape[1]
        values = _apply(matrix, values.reshape(rows, matrix.shape[1], -1))
    return values.view(batch, *shape, -1).permute(0, 4, 1, 2, 3)


@cache
def _transforms(tile: int, length: int) -> tuple[Tensor, Tensor, Tensor]:
    """For a whole padded axis: values to points, kernel to points, and points back to values."""
    points, count = tile + 2, math.ceil(length / tile)

    def powers(columns: int) -> np.ndarray:
        at_infinity = np.eye(columns)[-1:]
        return np.vstack([np.vander(_POINTS[: points - 1], columns, increasing=True), at_infinity])

    into, back = (
        np.zeros((points, count, count * tile + 2)),
        np.zeros((count * tile, points, count)),
    )
    for number in range(count):
        start = number * tile
        into[:, number, start : start + points] = np.linalg.inv(powers(points)).T
        back[start : start + tile, :, number] = powers(tile).T
    return (
        torch.tensor(into[..., 1 : length + 1].reshape(-1, length)).float(),
        torch.tensor(powers(3)).float(),
        torch.tensor(back[:length].reshape(length, -1)).float(),
    )
