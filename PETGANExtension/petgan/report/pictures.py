"""Grids of axial slices as PNG files. Axial slices through the brain show no face."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from petgan.core.files import atomic
from petgan.core.spaces import SUVR_RANGE, Space

_ZOOM = 2
_LINE = 22
_LEGEND_WIDTH = 64
_DIFFERENCE_RANGE = 1.0
# MNI heights of the slices that stand for a volume. All lie above the eyes.
_HEIGHTS = (-16, -2, 12, 26, 42)


def picture_indices(space: Space) -> list[int]:
    return [round((height - space.origin[2]) / space.spacing) for height in _HEIGHTS]


def picture_slices(data: np.ndarray, space: Space) -> np.ndarray:
    return data[:, :, picture_indices(space)].T


def coloured(slices: np.ndarray, kind: str) -> np.ndarray:
    """RGB bytes for SUVR, a difference in SUVR, or anything else that runs from 0 to 1."""
    if kind == "suvr":
        level = slices / SUVR_RANGE
    elif kind == "difference":
        level = 0.5 + slices / (2 * _DIFFERENCE_RANGE)
    else:
        level = slices
    return _palette(kind)[np.rint(np.clip(np.nan_to_num(level), 0, 1) * 255).astype(np.uint8)]


def write_slices(
    path: Path,
    rows: Sequence[tuple[str, str, np.ndarray]],
    title: str,
    columns: Sequence[str] = (),
) -> Path:
    """Each row is a name, a kind for `coloured`, and slices as [column, y, x] in RAS order.

    Slices are drawn as Slicer draws them: anterior up, and the subject's right on the left.
    """
    count, height, width = rows[0][2].shape
    height, width = height * _ZOOM, width * _ZOOM
    font = ImageFont.load_default(14)
    top = _LINE * (2 if columns else 1) + 6
    across = max(count * width + _LEGEND_WIDTH, int(font.getlength(title)) + 12)
    picture = Image.new("RGB", (across, top + len(rows) * (height + _LINE)))
    pen = ImageDraw.Draw(picture)
    pen.text((6, 4), title, "white", font)
    for column, name in enumerate(columns):
        pen.text(((column + 0.5) * width, _LINE + 6), name, "silver", font, anchor="ma")
    for number, (name, kind, slices) in enumerate(rows):
        y = top + number * (height + _LINE) + _LINE
        pen.text((6, y - _LINE + 4), name, "silver", font)
        for column, one in enumerate(slices):
            enlarged = Image.fromarray(np.nan_to_num(one[::-1, ::-1]).astype(np.float32))
            values = np.asarray(enlarged.resize((width, height), Image.Resampling.BICUBIC))
            picture.paste(Image.fromarray(coloured(values, kind)), (column * width, y))
        _draw_legend(picture, kind, (count * width + 6, y), height, font)
    _save(picture, path, title)
    return path


def write_grey_slice(path: Path, values: np.ndarray, description: str) -> None:
    """One slice, [y, x] from 0 to 1, voxel for pixel. The description goes in its metadata."""
    _save(Image.fromarray(coloured(values[::-1, ::-1], "grey")[..., 0]), path, description)


def _draw_legend(
    picture: Image.Image,
    kind: str,
    corner: tuple[int, int],
    height: int,
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont,
) -> None:
    ranges = {"suvr": (0.0, SUVR_RANGE), "difference": (-_DIFFERENCE_RANGE, _DIFFERENCE_RANGE)}
    if kind not in ranges:
        return
    (low, high), (x, y), length = ranges[kind], corner, height - 20
    ramp = np.linspace(high, low, length)[:, None].repeat(10, axis=1)
    picture.paste(Image.fromarray(coloured(ramp, kind)), (x, y + 10))
    for share, text in ((0, f"{high:g}"), (0.5, "SUVR"), (1, f"{low:g}")):
        place = (x + 14, y + 10 + share * length)
        ImageDraw.Draw(picture).text(place, text, "silver", font, anchor="lm")


def _save(picture: Image.Image, path: Path, description: str) -> None:
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("Description", description)
    with atomic(path) as draft:
        picture.save(draft, pnginfo=metadata, compress_level=3)


@cache
def _palette(kind: str) -> np.ndarray:
    stops = {
        "suvr": [(0, 0, 0), (128, 0, 0), (255, 128, 0), (255, 255, 128), (255, 255, 255)],
        "difference": [(130, 200, 255), (30, 90, 200), (0, 0, 0), (200, 60, 30), (255, 200, 130)],
    }.get(kind, [(0, 0, 0), (255, 255, 255)])
    places = np.linspace(0, 255, len(stops))
    channels = [np.interp(np.arange(256), places, channel) for channel in zip(*stops, strict=True)]
    return np.rint(np.stack(channels, axis=1)).astype(np.uint8)
