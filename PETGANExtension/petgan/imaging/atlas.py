"""The embedded atlas, on the MNI grid. `Utilities/build_atlas.py` makes it."""

from functools import cache, cached_property
from pathlib import Path

import numpy as np

from petgan.core.files import DATA
from petgan.core.spaces import MNI
from petgan.imaging.volume import Grid, Volume

ATLAS_FILE = DATA / "atlas" / "atlas.npz"
REFERENCES = ("whole-cerebellum", "cerebellar-grey", "cerebellum-brainstem", "pons")


def _both_sides(*right: int) -> tuple[int, ...]:
    return (*right, *(code + 1 for code in right))


# MUSE codes of each region. In `Atlas.regions` they are numbered from 1, in this order.
REGION_CODES = {
    "frontal": _both_sides(
        102, 104, 118, 120, 124, 136, 140, 142, 146, 152, 162, 164, 172, 178, 186, 190, 192, 204
    ),
    "sensorimotor": _both_sides(112, 148, 150, 174, 176, 182),
    "parietal": _both_sides(106, 194, 198),
    "precuneus": _both_sides(168),
    "anterior-cingulate": _both_sides(100, 138),
    "posterior-cingulate": _both_sides(166),
    "lateral-temporal": _both_sides(122, 132, 154, 180, 184, 200, 202, 206),
    "medial-temporal": _both_sides(31, 47, 75, 116, 170),
    "occipital": _both_sides(108, 114, 128, 134, 144, 156, 160, 196),
    "striatum": (23, 30, 36, 37, 57, 58),
    "thalamus": (59, 60),
    "white-matter": (55, 56, *range(81, 96)),
    "brainstem": (35, 61, 62),
    "cerebellar-cortex": (38, 39, 71, 72, 73),
    "cerebellar-white-matter": (40, 41),
    "ventricles": (4, 11, 49, 50, 51, 52),
}
# What lies round the brain: fluid, the dark skull, and the scalp, face and neck.
OUTER_TISSUES = ("fluid", "skull", "soft-tissue")


class Atlas:
    """Each volume is read on first use, and is read-only."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.grid = Grid.of(MNI)
        self.region_names = dict(enumerate(REGION_CODES, start=1))

    @cached_property
    def t1(self) -> Volume:
        """The mean whole head. White matter is near 1."""
        return self._volume(self._stored("t1") / np.float32(128))

    @cached_property
    def labels(self) -> Volume:
        """MUSE codes, as in the IXI label maps."""
        return self._volume(self._stored("labels"))

    @cached_property
    def brain(self) -> Volume:
        """With its ventricles and sulci."""
        return self._volume(self.depth.data > 0)

    @cached_property
    def depth(self) -> Volume:
        """Millimetres below the brain's surface; negative outside it."""
        return self._volume(self._stored("depth"))

    @cached_property
    def head(self) -> Volume:
        return self._volume(self._stored("head"))

    @cached_property
    def cortex(self) -> Volume:
        """The standard Centiloid target region."""
        return self._volume(self._stored("cortex"))

    @cached_property
    def references(self) -> dict[str, Volume]:
        """The standard Centiloid reference regions."""
        return {name: self._volume(self._stored(name)) for name in REFERENCES}

    @cached_property
    def regions(self) -> Volume:
        """The labels merged into lobes and nuclei, which `region_names` names."""
        return self._volume(region_numbers()[self.labels.data])

    @cached_property
    def tissues(self) -> dict[str, Volume]:
        """The share of each voxel that each region and outer tissue takes, on average."""
        shares = self._stored("tissues") / np.float32(100)
        names = [*REGION_CODES, *OUTER_TISSUES]
        return {name: self._volume(share) for name, share in zip(names, shares, strict=True)}

    def _stored(self, name: str) -> np.ndarray:
        with np.load(self._path) as arrays:
            return arrays[name]

    def _volume(self, data: np.ndarray) -> Volume:
        data.flags.writeable = False
        return Volume(data, self.grid.affine)


def region_numbers() -> np.ndarray:
    """A look-up table from MUSE code to region number."""
    table = np.zeros(256, np.uint8)
    for number, codes in enumerate(REGION_CODES.values(), start=1):
        table[list(codes)] = number
    return table


@cache
def load_atlas() -> Atlas:
    return Atlas(ATLAS_FILE)
