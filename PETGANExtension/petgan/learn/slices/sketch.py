"""The first stage of the modern slice generator: a Gaussian brain, fitted in closed form.

A GAN needs many thousands of steps to learn where brains vary and by how much. The cohort's
covariance says so at once, which leaves the network only what is not Gaussian.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from petgan.learn.slices.method import SLAB_SHAPE, Slabs

# PET has little but noise below 4 mm, so patterns keep the lower half of each axis's cosines.
COARSE = (18, 48, 40)
MOST_PATTERNS = 24
_KNOTS = (2, 3, 3)
_BANDS, _BAND_WIDTH = 4, 0.16  # The width is a share of the highest frequency.
_GRAIN_GRID = (9, 24, 20)
_MOST_SCANS = 128
_KEPT = (slice(None), *map(slice, COARSE))


def pattern_count(subjects: int) -> int:
    """Far fewer patterns than a class has subjects, so that the weights span nobody's scan."""
    return max(1, min(MOST_PATTERNS, subjects // 3))


class Sketcher(nn.Module):
    """Class mean + principal modes + textures + grain.

    A texture is a random blend of what the modes leave of every scan. Their weights drift across
    the brain, so a few give endless anatomies with the right local covariance. Each sketch also
    draws a scanner: a gain for each band of frequencies.
    """

    def __init__(self, patterns: int) -> None:
        super().__init__()
        modes = patterns // 3
        self.means = nn.Buffer(torch.zeros(2, 1, *SLAB_SHAPE))
        self.modes = nn.Buffer(torch.zeros(2, modes, *COARSE))
        self.textures = nn.Buffer(torch.zeros(2, patterns - modes, *COARSE))
        self.grain = nn.Buffer(torch.zeros(2, 1, *_GRAIN_GRID))
        self.log_gain = nn.Buffer(torch.zeros(2, _BANDS))
        self.gain_spread = nn.Buffer(torch.zeros(2, _BANDS, modes + _BANDS))
        # Each texture serves mirrored too.
        self._noise_shapes = ((modes,), (2 * (patterns - modes), *_KNOTS), (_BANDS,), SLAB_SHAPE)
        self.noise_size = sum(math.prod(shape) for shape in self._noise_shapes)

    def fit(self, training: Slabs) -> None:
        for label in (0, 1):
            members = training.members(label)
            total = sum(torch.tensor(training.volumes[index]).float() for index in members)
            mean = torch.as_tensor(total) / len(members)
            self.means[label, 0] = (mean + mean.flip(-1)) / 2
            some = members[torch.randperm(len(members))[:_MOST_SCANS].numpy()]
            scans = torch.tensor(training.volumes[some]).float()
            spectra = _to_cosines(scans - self.means[label])
            amounts = self._fit_patterns(label, _from_cosines(spectra[_KEPT], COARSE))
            self._fit_scanners(label, spectra.square_(), amounts)

    def forward(self, noise: Tensor, label: Tensor) -> Tensor:
        parts = noise.split([math.prod(shape) for shape in self._noise_shapes], 1)
        amounts, knots, scanner, white = (
            part.reshape(len(noise), *shape)
            for part, shape in zip(parts, self._noise_shapes, strict=True)
        )
        causes = torch.cat([amounts, scanner], 1)[:, None]
        log_gain = self.log_gain[label] + (self.gain_spread[label] * causes).sum(2)
        gain = 1 + torch.tensordot(log_gain.exp() - 1, _bands(noise.device), 1)

        textures = self.textures[label]
        texture = (_drifting(knots) * torch.cat([textures, textures.flip(-1)], 1)).sum(1)
        shape = (self.modes[label] * amounts[..., None, None, None]).sum(1)
        anatomy = _from_cosines(_to_cosines(shape) + _to_cosines(texture) * gain[_KEPT], SLAB_SHAPE)

        spectrum = functional.interpolate(self.grain, SLAB_SHAPE, mode="trilinear")[:, 0]
        spectrum[_KEPT] = 0
        grain = _from_cosines(white * spectrum[label] * gain, SLAB_SHAPE)
        mean = self.means[label]
        return mean + anatomy[:, None] + grain[:, None] * mean.clamp_min(0).sqrt()

    def _fit_patterns(self, label: int, departures: Tensor) -> Tensor:
        """Returns how much of each mode each scan has, in standard deviations."""
        flat, count = departures.flatten(1), len(departures)
        by_size = torch.linalg.eigh(flat @ flat.T).eigenvectors.flip(1)
        modes, textures = self.modes.shape[1], self.textures.shape[1]
        self.modes[label] = torch.tensordot(by_size[:, :modes].T, departures, 1) / count**0.5
        turn = torch.linalg.qr(torch.randn(count - modes, textures)).Q
        share = (count - modes) / (count * 2 * textures)
        self.textures[label] = torch.tensordot((by_size[:, modes:] @ turn).T, departures, 1)
        self.textures[label] *= share**0.5
        return by_size[:, :modes] * count**0.5

    def _fit_scanners(self, label: int, powers: Tensor, amounts: Tensor) -> None:
        bands = torch.tensordot(powers, _bands(powers.device), ((1, 2, 3), (1, 2, 3))) + 1e-12
        log_gains = (bands / bands.mean(0)).log() / 2
        self.log_gain[label] = log_gains.mean(0)
        # Resolution is among the modes, and a sharp scan is a noisy one.
        slopes = (log_gains - log_gains.mean(0)).T @ amounts / len(amounts)
        unexplained = torch.cov(log_gains.T, correction=0) - slopes @ slopes.T
        variances, axes = torch.linalg.eigh(unexplained)
        self.gain_spread[label] = torch.cat([slopes, axes * variances.clamp_min(0).sqrt()], 1)
        power = functional.adaptive_avg_pool3d(powers.mean(0, keepdim=True), _GRAIN_GRID)
        self.grain[label] = (power / self.means[label].clamp_min(0).mean()).sqrt()


def _along_axes(volumes: Tensor, matrices: list[Tensor]) -> Tensor:
    for matrix in matrices:
        volumes = volumes.movedim(-3, -1) @ matrix
    return volumes


def _cosines(voxels: int, count: int, device: torch.device) -> Tensor:
    """[voxels, count]: the first columns of the orthonormal DCT-II."""
    places = (torch.arange(voxels, device=device)[:, None] + 0.5) / voxels
    orders = torch.arange(count, device=device)
    return torch.cos(math.pi * places * orders) * ((1 + (orders > 0)) / voxels).sqrt()


def _to_cosines(volumes: Tensor) -> Tensor:
    return _along_axes(volumes, [_cosines(n, n, volumes.device) for n in volumes.shape[-3:]])


def _from_cosines(spectra: Tensor, shape: tuple[int, ...]) -> Tensor:
    sizes = zip(shape, spectra.shape[-3:], strict=True)
    return _along_axes(spectra, [_cosines(n, count, spectra.device).T for n, count in sizes])


def _bands(device: torch.device) -> Tensor:
    """[band, *SLAB_SHAPE]: how much of each cosine a band holds. The coarsest are in none."""
    z, y, x = (torch.arange(size, device=device) / size for size in SLAB_SHAPE)
    place = ((z[:, None, None] ** 2 + y[:, None] ** 2 + x**2).sqrt() / _BAND_WIDTH).clamp_max(
        _BANDS
    )
    centres = torch.arange(1, _BANDS + 1, device=device).view(-1, 1, 1, 1)
    return (1 - (place - centres).abs()).clamp_min(0)


def _drifting(knots: Tensor) -> Tensor:
    """Smooth fields on the coarse grid, whose variance is that of the knots everywhere."""
    bumps = []
    for count, size in zip(_KNOTS, COARSE, strict=True):
        places = torch.linspace(0, count - 1, size, device=knots.device)
        distances = places - torch.arange(count, device=knots.device)[:, None]
        bumps.append(functional.normalize((-((distances / 0.8) ** 2)).exp(), dim=0))
    return _along_axes(knots, bumps)
