"""DenseNet121 (Huang et al. 2017) with fixed weights, rearranged to run fast on grey images.

Each rearrangement is exact. Batch norms are folded into the convolutions, a dense block fills one
buffer instead of concatenating, and a transition pools before its convolution, not after.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

SIDE = 224
_BLOCKS = (6, 12, 24, 16)
_GROWTH = 32
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Weights = dict[str, Tensor]


class DenseNetFeatures(nn.Module):
    """Images [N, H, W] from 0 to 1, to pooled features [N, 1024]. Differentiable in the images.

    `weights` have torchvision's names.
    """

    def __init__(self, weights: Weights, precision: torch.dtype = torch.float32) -> None:
        """The dense blocks work in `precision`; the first and last steps in float32 at least."""
        super().__init__()
        weights = {name.removeprefix("features."): w.double() for name, w in weights.items()}
        stages = [_stage(weights, block, depth) for block, depth in enumerate(_BLOCKS, 1)]
        self.stem = _Stem(weights)
        self.early, self.late = nn.Sequential(*stages[:2]), nn.Sequential(*stages[2:])
        self.scale, self.shift = (nn.Buffer(_planes(t)) for t in _norm(weights, "norm5"))
        self.precision = precision
        self.requires_grad_(False).to(torch.promote_types(precision, torch.float32))
        for stage in stages:
            stage.to(precision, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        return self.maps(images).mean((2, 3))

    def maps(self, images: Tensor) -> Tensor:
        """The features before pooling, [N, 1024, 7, 7]."""
        resized = functional.interpolate(images[:, None], (SIDE, SIDE), mode="bilinear")
        # The early maps are large, and only a few fit a processor's cache. The late layers have
        # many weights instead, which a whole batch shares.
        pieces = resized.split(len(images) if images.is_cuda else max(2, torch.get_num_threads()))
        maps = torch.cat([self.early(self.stem(piece).to(self.precision)) for piece in pieces])
        return (self.late(maps) * self.scale + self.shift).relu()


class _Stem(nn.Module):
    """The three input channels are one grey image, so one channel and an offset map serve."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        scale, shift = _norm(weights, "norm0")
        mean, std = (_planes(torch.tensor(t).double()) for t in (_IMAGENET_MEAN, _IMAGENET_STD))
        kernel = weights["conv0.weight"] * scale[:, None, None, None] / std
        black = -mean.expand(1, 3, SIDE, SIDE)
        self.kernel = nn.Buffer(kernel.sum(1, keepdim=True))
        self.offset = nn.Buffer(functional.conv2d(black, kernel, shift, stride=2, padding=3))

    def forward(self, grey: Tensor) -> Tensor:
        edges = functional.conv2d(grey, self.kernel, stride=2, padding=3)
        edges = edges.contiguous(memory_format=torch.channels_last).add_(self.offset)
        return functional.max_pool2d(edges, 3, 2, 1).relu()


class _Block(nn.Module):
    def __init__(self, weights: Weights, name: str, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            _layer(weights, f"{name}.denselayer{number + 1}") for number in range(depth)
        )

    def forward(self, given: Tensor) -> Tensor:
        count, filled, height, width = given.shape
        channels = filled + _GROWTH * len(self.layers)
        maps = given.new_empty(count, height, width, channels).permute(0, 3, 1, 2)
        maps[:, :filled] = given
        for layer in self.layers:
            # Autograd must keep what each layer saw, and the buffer goes on changing.
            seen = maps[:, :filled].clone() if given.requires_grad else maps[:, :filled]
            maps[:, filled : filled + _GROWTH] = layer(seen)
            filled += _GROWTH
        return maps


class _Clamp(nn.Module):
    def __init__(self, low: Tensor, high: Tensor) -> None:
        super().__init__()
        self.low, self.high = nn.Buffer(_planes(low)), nn.Buffer(_planes(high))

    def forward(self, maps: Tensor) -> Tensor:
        return maps.clamp(self.low, self.high)


def _stage(weights: Weights, block: int, depth: int) -> nn.Module:
    """A dense block, and its transition unless it is the last."""
    dense = _Block(weights, f"denseblock{block}", depth)
    if block == len(_BLOCKS):
        return dense
    name = f"transition{block}"
    rectify, mix = _rectified(weights, f"{name}.norm", weights[f"{name}.conv.weight"])
    return nn.Sequential(dense, rectify, nn.AvgPool2d(2), mix)


def _layer(weights: Weights, name: str) -> nn.Module:
    scale, shift = _norm(weights, f"{name}.norm2")
    kernel = weights[f"{name}.conv1.weight"] * scale[:, None, None, None]
    rectify, bottleneck = _rectified(weights, f"{name}.norm1", kernel, shift)
    grow = _convolution(weights[f"{name}.conv2.weight"])
    return nn.Sequential(rectify, bottleneck, nn.ReLU(inplace=True), grow)


def _rectified(
    weights: Weights, norm: str, kernel: Tensor, bias: Tensor | float = 0.0
) -> tuple[nn.Module, nn.Module]:
    """Batch norm, ReLU and a 1 × 1 convolution, as one clamp and one convolution.

    relu(a x + b) = a clamp(x) + b, where x is held on the rising side of -b / a.
    """
    scale, shift = _norm(weights, norm)
    flat = scale.abs() < 1e-12
    scale, shift = scale.where(~flat, 0), shift.where(~flat, shift.relu())
    knee = -shift / scale
    clamp = _Clamp(knee.where(scale > 0, -torch.inf), knee.where(scale < 0, torch.inf))
    return clamp, _convolution(kernel * _planes(scale), kernel[:, :, 0, 0] @ shift + bias)


def _norm(weights: Weights, name: str) -> tuple[Tensor, Tensor]:
    """A batch norm as a scale and a shift."""
    scale = weights[f"{name}.weight"] / (weights[f"{name}.running_var"] + 1e-5).sqrt()
    return scale, weights[f"{name}.bias"] - weights[f"{name}.running_mean"] * scale


def _convolution(kernel: Tensor, bias: Tensor | None = None) -> nn.Module:
    made, taken, side, _ = kernel.shape
    layer = nn.Conv2d(taken, made, side, padding=side // 2, bias=False, device="meta")
    layer.weight = nn.Parameter(kernel)
    layer.bias = None if bias is None else nn.Parameter(bias)
    return layer


def _planes(values: Tensor) -> Tensor:
    return values.view(1, -1, 1, 1)
