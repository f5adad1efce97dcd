"""Draw the modules' icons and the extension's: `python -m Utilities.draw_icons`."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw
from scipy import ndimage

from petgan.imaging.atlas import load_atlas

ROOT = Path(__file__).resolve().parents[1]
_CANVAS, _SIZE, _SLICE = 512, 128, 48
_NAVY, _WHITE = (18, 24, 48, 255), (255, 255, 255, 255)


def main() -> None:
    atlas = load_atlas()
    inside = _enlarged(atlas.brain.data)
    t1 = _enlarged(atlas.t1.data)
    mri = _painted(np.clip(1.35 * t1 - 0.5, 0, 1), "gray", inside)
    pet = _painted(
        np.clip(ndimage.gaussian_filter(t1 * inside, 7) * 1.35 - 0.5, 0, 1), "inferno", inside
    )
    right = np.arange(_CANVAS)[None, :, None] >= _CANVAS // 2

    prepare, synthesis, evaluation = map(_tile, (pet, np.where(right, pet, mri), pet))
    _cross_hairs(ImageDraw.Draw(prepare))
    _bars(ImageDraw.Draw(evaluation))
    for name, icon in {
        "Extension": prepare,
        "Synthesis": synthesis,
        "Evaluation": evaluation,
    }.items():
        _save(icon, ROOT / f"PETGAN{name}/Resources/Icons/PETGAN{name}.png")
    _save(synthesis, ROOT / "PETGAN.png")


def _enlarged(volume: np.ndarray) -> np.ndarray:
    axial = np.pad(np.rot90(volume[:, :, _SLICE]).astype(np.float32), ((0, 0), (8, 8)))[5:-5, 5:-5]
    return np.clip(ndimage.zoom(axial, _CANVAS / len(axial), order=3), 0, None)


def _painted(values: np.ndarray, colours: str, inside: np.ndarray) -> np.ndarray:
    pixels = colormaps[colours](values, bytes=True)
    pixels[..., 3] = 255 * (ndimage.gaussian_filter(inside, 5) > 0.5)
    return pixels


def _tile(pixels: np.ndarray) -> Image.Image:
    tile = Image.new("RGBA", (_CANVAS, _CANVAS))
    ImageDraw.Draw(tile).rounded_rectangle((0, 0, _CANVAS, _CANVAS), 90, _NAVY)
    tile.alpha_composite(Image.fromarray(pixels))
    return tile


def _cross_hairs(pen: ImageDraw.ImageDraw) -> None:
    for start, end in ((16, 170), (342, 496)):
        pen.line((start, 256, end, 256), _WHITE, 24)
        pen.line((256, start, 256, end), _WHITE, 24)


def _bars(pen: ImageDraw.ImageDraw) -> None:
    pen.rounded_rectangle((250, 250, _CANVAS, _CANVAS), 90, _NAVY)
    for left, top in ((288, 400), (354, 345), (420, 290)):
        pen.rectangle((left, top, left + 48, 470), _WHITE)


def _save(icon: Image.Image, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    icon.resize((_SIZE, _SIZE), Image.Resampling.LANCZOS).save(path, optimize=True)


if __name__ == "__main__":
    main()
