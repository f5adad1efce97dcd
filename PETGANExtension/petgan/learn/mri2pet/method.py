"""Training a generator against a PatchGAN that sees the MRI and the PET together."""

from dataclasses import dataclass

import numpy as np
import torch
from monai.networks.nets import PatchDiscriminator
from torch import Tensor, nn
from torch.nn.functional import interpolate, softplus

from petgan.core.spaces import SUVR_RANGE
from petgan.learn import team
from petgan.learn.devices import Compute
from petgan.learn.filters import sample_at, smooth
from petgan.learn.method import Losses, Method
from petgan.learn.mri2pet.augmentation import draw_patches, vary_anatomy, vary_scanner
from petgan.learn.mri2pet.networks import GENERATORS, MEAN_MAP_SHAPE, standardise

# Yan's 100, for images that run from -1 to 1.
_L1_WEIGHT = 100 / (SUVR_RANGE / 2)
# A stronger adversary invents noise, which no MRI can predict.
_ADVERSARIAL_WEIGHT = {"paper": 1.0, "modern": 0.05}
_DARKEST = 0.05


@dataclass(frozen=True)
class Pairs:
    """`scans` is [pair, 2, x, y, z]: the MRI, then the PET in SUVR."""

    scans: np.ndarray
    centiloids: np.ndarray


def _mean_maps(pairs: Pairs) -> Tensor:
    """Each voxel's uptake regressed on the burden: its value at 0, and its rise to 100."""
    burdens = pairs.centiloids / 100
    centred = burdens - burdens.mean()
    mean, slope = torch.zeros(2, 1, 1, *pairs.scans.shape[2:])
    for pair, weight in zip(pairs.scans, centred / (np.sum(centred**2) + 0.01), strict=True):
        pet = torch.tensor(pair[1]).float()
        mean += pet / len(burdens)
        slope += pet * float(weight)
    maps = torch.cat([mean - slope * float(burdens.mean()), slope], 1)
    maps = smooth((maps + maps.flip(2)) / 2, 2)
    return interpolate(maps, MEAN_MAP_SHAPE, mode="trilinear", align_corners=True)


class Pix2Pix(Method):
    """Yan et al. 2018, eq. 3. The modern preset adds the burden, patches and augmentation."""

    def __init__(
        self,
        compute: Compute,
        *,
        training: Pairs,
        validation: Pairs,
        brain: np.ndarray,
        preview_heights: list[int],
        preset: str,
        width: int,
        batch_size: int,
        rate: float,
    ) -> None:
        super().__init__(compute)
        self.modern, self.batch_size = preset == "modern", batch_size
        self.adversarial_weight = _ADVERSARIAL_WEIGHT[preset]
        self.scans, self.centiloids = self.pool(training.scans), self.pool(training.centiloids)
        self.validation, self.preview_heights = validation, preview_heights
        self.brain = compute.tensor(brain).float()[None, None]

        generator = GENERATORS[preset](width)
        if self.modern:
            generator.mean_maps = _mean_maps(training)
        self.generator = self.keep("generator", generator)
        critic_width, norm = (max(width // 2, 1), None) if self.modern else (width, "instance")
        critic = PatchDiscriminator(3, critic_width, 2, norm=norm)  # type: ignore[arg-type]
        self.critic = self.keep("critic", critic)
        self.average = self.average_of("average", self.generator) if self.modern else self.generator
        betas = (0.9, 0.99) if self.modern else (0.5, 0.999)
        self.generator_learner = self.learner(
            self.generator, self.adam(self.generator, rate, betas), self._generator_loss
        )
        self.critic_learner = self.learner(
            self.critic, self.adam(self.critic, min(rate, 2e-4), (0.5, 0.999)), self._critic_loss
        )

    def step(self) -> Losses:
        mri, pet, *conditions = (team.share(part) for part in self._draw())
        fake, generator_losses = self.generator_learner.update(mri, pet, *conditions)
        critic_loss = self.critic_learner.update(mri, pet, fake)
        if self.modern:
            self.update_average(self.average, self.generator)
        return generator_losses | {"critic": critic_loss}

    def validate(self) -> dict[str, float]:
        errors = []
        for index in range(len(self.validation.scans)):
            _, pet, fake = self._held_out(index)
            errors.append(((fake - pet).abs() * self.brain).sum() / self.brain.sum())
        return {"brain_suvr_error": float(torch.stack(errors).mean())}

    def preview(self) -> np.ndarray:
        volumes = torch.cat(self._held_out(0))[:, 0]
        return volumes[..., self.preview_heights].permute(0, 3, 2, 1).cpu().numpy()

    def product(self) -> nn.Module:
        return self.average

    def _draw(self) -> tuple[Tensor, ...]:
        chosen = torch.randint(len(self.scans), (self.batch_size,), device=self.compute.device)
        mri, pet = self.scans[chosen].split(1, 1)
        mri, centiloid = standardise(mri), self.centiloids[chosen]
        if not self.modern:
            return mri, pet, centiloid
        place = draw_patches(mri)
        source = vary_anatomy(place)
        mri, pet, brain = (sample_at(volume, source) for volume in (mri, pet, self.brain))
        return vary_scanner(mri, brain), pet, centiloid, place

    def _generator_loss(
        self, mri: Tensor, pet: Tensor, *conditions: Tensor
    ) -> tuple[Tensor, tuple[Tensor, Losses]]:
        with self.compute.autocast():
            fake = self.generator(mri, *conditions)
        error = (fake - pet).abs()
        # Counting noise grows as the root of the uptake, so an error in a dark place tells more.
        l1 = (
            error * (smooth(pet).clamp_min(0) + _DARKEST).rsqrt() if self.modern else error
        ).mean()
        adversarial = softplus(-self._judge(mri, fake)).mean()
        loss = _L1_WEIGHT * l1 + self.adversarial_weight * adversarial
        return loss, (fake.detach(), {"l1": l1, "adversarial": adversarial})

    def _critic_loss(self, mri: Tensor, pet: Tensor, fake: Tensor) -> tuple[Tensor, Tensor]:
        on_real, on_fake = self._judge(mri, pet), self._judge(mri, fake)
        loss = (softplus(-on_real).mean() + softplus(on_fake).mean()) / 2
        return loss, loss

    def _judge(self, mri: Tensor, pet: Tensor) -> Tensor:
        pair = torch.cat([mri, pet], 1).contiguous(memory_format=torch.channels_last_3d)
        with self.compute.autocast():
            return self.critic(pair - 1)[-1].float()

    def _held_out(self, index: int) -> tuple[Tensor, Tensor, Tensor]:
        scans = self.compute.tensor(self.validation.scans[index : index + 1]).float()
        centiloid = self.compute.tensor(self.validation.centiloids[index : index + 1])
        mri = standardise(scans[:, :1])
        with self.compute.autocast():
            return mri, scans[:, 1:], self.average(mri, centiloid).clamp_min(0)
