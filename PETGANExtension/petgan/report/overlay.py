"""The quality-control picture: a scan in MNI space under the outlines of the measured regions."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from petgan.core.files import atomic
from petgan.core.spaces import MNI
from petgan.imaging.atlas import load_atlas
from petgan.report.pictures import coloured

# Only the brain and the skull round it are drawn, so that no face is.
_MARGIN_MM = 9
_ZOOM = 2
_LINE = 22
_PLANES = (("x", 6), ("y", -60), ("z", -32), ("z", -4), ("z", 20), ("z", 44))
_CORTEX, _REFERENCE, _BRAIN = (0, 255, 120), (60, 200, 255), (150, 150, 150)


def write_overlay(
    path: Path, rows: list[tuple[str, str, np.ndarray]], reference: str, title: str
) -> Path:
    """Each row is a name, a kind for `coloured`, and a volume on the MNI grid."""
    atlas = load_atlas()
    outlines = {
        _BRAIN: atlas.brain.data,
        _CORTEX: atlas.cortex.data,
        _REFERENCE: atlas.references[reference].data,
    }
    shown = atlas.depth.data > -_MARGIN_MM
    strips = [_strip(np.nan_to_num(data) * shown, kind, outlines) for _, kind, data in rows]
    height, width = strips[0].shape[:2]
    picture = Image.new("RGB", (width, len(rows) * (height + _LINE) + 2 * _LINE))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    pen.text((6, 4), title, "white", font)
    for number, ((name, _, _), strip) in enumerate(zip(rows, strips, strict=True)):
        top = _LINE + number * (height + _LINE)
        pen.text((6, top + 4), name, "silver", font)
        picture.paste(Image.fromarray(strip), (0, top + _LINE))
    left = 6.0
    legend = {"brain": _BRAIN, "cortex": _CORTEX, reference: _REFERENCE}
    legend["The subject's right is on the left."] = (192, 192, 192)
    for text, colour in legend.items():
        pen.text((left, picture.height - _LINE + 2), text, colour, font)
        left += font.getlength(text) + 18
    with atomic(path) as draft:
        picture.save(draft, compress_level=3)
    return path


def _strip(
    data: np.ndarray, kind: str, outlines: dict[tuple[int, int, int], np.ndarray]
) -> np.ndarray:
    strip = coloured(_planes(data), kind)
    for colour, mask in outlines.items():
        inside = _planes(mask) > 0.5
        strip[(inside != np.roll(inside, 1, 0)) | (inside != np.roll(inside, 1, 1))] = colour
    return strip


def _planes(data: np.ndarray) -> np.ndarray:
    """The chosen planes side by side, enlarged."""
    planes = []
    for name, place in _PLANES:
        axis = "xyz".index(name)
        plane = data.take(round((place - MNI.origin[axis]) / MNI.spacing), axis).T[::-1, ::-1]
        spare = (max(MNI.shape) - len(plane)) // 2
        planes.append(np.pad(plane.astype(np.float32), ((spare, spare), (0, 0))))
    strip = Image.fromarray(np.hstack(planes))
    size = (strip.width * _ZOOM, strip.height * _ZOOM)
    return np.asarray(strip.resize(size, Image.Resampling.BILINEAR))
