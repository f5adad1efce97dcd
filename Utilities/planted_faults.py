"""How often the verdict flags a planted fault, and how often it flags real against real.

    python -m Utilities.planted_faults [--cohort CSV]

Each trial deals one pool of prepared scans into three sets: training, held-out real, and one that
stands for a generator's output and gets the fault. Without --cohort the pool is simulated.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import ndimage

from petgan.cohorts.table import read_cohort
from petgan.core.result import Cell, Table
from petgan.imaging.atlas import load_atlas
from petgan.stats.assessment import Samples, find
from petgan.stats.fingerprints import Fingerprinter
from petgan.stats.memorisation import copy_threshold, match_fingerprints
from petgan.tasks.simulate import Simulate
from petgan.workflows.evaluate_cohorts import regional_suvr
from petgan.workflows.features import slab_features
from petgan.workflows.prepared import load_slab
from petgan.workflows.scan_sets import in_slab
from Utilities.benchmarks.timing import show

SIDE, SEED = 70, 6
LEVELS = (10, 22, 34)
TRAINING_SETS, TRIALS_EACH = 5, 40
REPEATS = 7  # Of each brain, in a collapse.
FAULTS = {
    "clean": "None: real against real",
    "collapsed": f"Collapse: each brain {REPEATS} times, with new noise",
    "blurred": "Blur of 4 mm FWHM",
    "brighter": "Uptake 5% higher",
    "disguised": "10% copies: mirrored, moved up to 4 mm, rescaled, noisier",
}


@dataclass(frozen=True)
class Pool:
    """Every scan of the pool under one fault. `distance` is to the nearest training scan."""

    slabs: np.ndarray
    features: np.ndarray
    uptake: np.ndarray
    distance: np.ndarray


def planted(slabs: np.ndarray, fault: str, chance: np.random.Generator) -> Iterator[np.ndarray]:
    def noisier(slab: np.ndarray) -> np.ndarray:
        noise = ndimage.gaussian_filter(chance.normal(size=slab.shape), 1.2)
        return slab * (1 + 0.03 * noise / noise.std())

    for index, slab in enumerate(slabs):
        if fault == "collapsed":
            slab = noisier(slabs[index - index % REPEATS])
        elif fault == "blurred":
            slab = ndimage.gaussian_filter(slab, 4 / 2 / 2.355)
        elif fault == "brighter":
            slab = slab * 1.05
        elif fault == "disguised":
            slab = slab[..., :: chance.choice([-1, 1])] * chance.uniform(0.97, 1.03)
            slab = noisier(ndimage.shift(slab, chance.uniform(-2, 2, 3), order=1, mode="nearest"))
        yield slab.astype(np.float32)


def trial(
    pools: dict[str, Pool], fault: str, training: np.ndarray, others: np.ndarray, seed: list[int]
) -> list[bool]:
    """Distinguishable, collapsed, copying, and whether exactly the planted copies are withheld."""
    chance, clean, faulty = np.random.default_rng(seed), pools["clean"], pools[fault]
    dealt = chance.permutation(others if fault == "collapsed" else others.ravel())
    real, made = dealt.reshape(2, -1)
    changed = len(made) // 10 if fault == "disguised" else len(made)
    sources = chance.permutation(training)[:changed] if fault == "disguised" else made

    def synthetic(part: str) -> np.ndarray:
        return np.concatenate(
            [getattr(faulty, part)[sources], getattr(clean, part)[made[changed:]]]
        )

    uptake = clean.uptake[real], synthetic("uptake")
    samples = Samples(clean.features[real], synthetic("features"), uptake=uptake)
    finding = find({"all": samples}, chance)["all"]
    withheld = synthetic("distance") <= copy_threshold(clean.distance[real], len(made))
    copies = (np.arange(len(made)) < changed) & (fault == "disguised")
    return [finding.distinguishable, finding.collapsed, any(withheld), all(withheld == copies)]


def run(cohort: Path) -> Table:
    chance = np.random.default_rng(SEED)
    rows = read_cohort(cohort).rows
    side = min(SIDE, len(rows) // (3 * REPEATS) * REPEATS)
    slabs = np.stack([load_slab(row) for row in rows[: 3 * side]])
    pools = {}
    for fault in FAULTS:
        changed = np.stack(list(planted(slabs, fault, chance)))
        uptake = np.array([regional_suvr(slab) for slab in changed])
        pools[fault] = Pool(changed, slab_features(changed, levels=LEVELS), uptake, np.empty(0))

    flags: dict[str, list[list[bool]]] = {fault: [] for fault in FAULTS}
    for round_ in range(TRAINING_SETS):
        groups = chance.permutation(np.arange(len(slabs)).reshape(-1, REPEATS))
        training, others = groups[: side // REPEATS].ravel(), groups[side // REPEATS :]
        fingerprint = Fingerprinter(list(slabs[training]), in_slab(load_atlas().brain))
        known = np.stack([fingerprint(slab)[0] for slab in slabs[training]])
        for fault, pool in pools.items():
            matches = match_fingerprints(map(fingerprint, pool.slabs), known)
            pools[fault] = replace(pool, distance=matches.distance)
        for fault, found in flags.items():
            found += [
                trial(pools, fault, training, others, [round_, n]) for n in range(TRIALS_EACH)
            ]

    table: list[list[Cell]] = []
    for fault, found in flags.items():
        shares = [np.any(np.array(found)[:, :3], axis=1).mean(), *np.mean(found, axis=0)]
        table.append([FAULTS[fault], *(f"{share:.1%}" for share in shares)])
    return Table(
        "Planted faults",
        ["Fault", "Flagged", "Distinguishable", "Collapsed", "Copying", "Right scans released"],
        table,
        f"{TRAINING_SETS * TRIALS_EACH} trials of {side} subjects a set, at levels {LEVELS}.",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohort", type=Path, help="prepared scans, one for each subject")
    given = parser.parse_args().cohort
    with tempfile.TemporaryDirectory() as folder:
        simulate = Simulate(count=3 * SIDE, space="mni", seed=SEED, out=Path(folder))
        show(run(given or simulate.run().files["cohort"]))
