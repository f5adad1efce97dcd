"""Reading large inputs, each beside the usual way to do it."""

import io
import json
import sys
import tempfile
from pathlib import Path

import dcm2niix
import nibabel as nib
import numpy as np
import pydicom
from scipy import ndimage

from petgan.core.result import Cell, Table
from Utilities.benchmarks.timing import PETGAN, SHARED_DATA, Timed, show, time_process

_BODY = SHARED_DATA / "dicom/pet-whole-body"
_FRAMES, _DRIFT = 30, np.array([0.05, -0.03, 0.02])  # Voxels a frame.
_PACS_FILES, _PEER_FILES = 50_000, 5_000

_OURS = "import sys; from petgan.imaging.reading import read_scan; read_scan(sys.argv[1])"
_NIBABEL = "import sys, nibabel; nibabel.load(sys.argv[1]).get_fdata(dtype='float32')"
_PYDICOM = f"""
import itertools, pathlib, sys, pydicom
for path in itertools.islice(pathlib.Path(sys.argv[1]).rglob("I*"), {_PEER_FILES}):
    pydicom.dcmread(path, stop_before_pixels=True, specific_tags=["SeriesInstanceUID"])
"""
_SIMPLEITK = """
import sys, SimpleITK as sitk
scan = sitk.ReadImage(sys.argv[1], sitk.sitkFloat32)
first, count = scan[:, :, :, 0], scan.GetSize()[3]
total = first
for frame in (scan[:, :, :, index] for index in range(1, count)):
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsCorrelation()
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(1.0, 0.02, 50, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([4])
    method.SetSmoothingSigmasPerLevel([3])
    start = sitk.CenteredTransformInitializer(first, first, sitk.Euler3DTransform())
    method.SetInitialTransform(start)
    total = total + sitk.Resample(frame, method.Execute(first, frame))
sitk.WriteImage(total / count, sys.argv[2])
"""


def run() -> Table:
    with tempfile.TemporaryDirectory() as folder:
        rows = [job(Path(folder)) for job in (_dynamic, _archive, _large_mri, _series)]
    return Table(
        "Reading",
        ["Job", "Peer", "PETGAN s", "Peer s", "Ratio", "PETGAN MB", "Peer MB", "Accuracy"],
        rows,
        f"Whole processes. pydicom is timed on {_PEER_FILES:,} files, and scaled.",
    )


def _dynamic(folder: Path) -> list[Cell]:
    """The real PET, drifting, with noise added to each frame."""
    pet = nib.Nifti1Image.from_filename(SHARED_DATA / "pet/amyloid.nii.gz")
    truth = ndimage.gaussian_filter(pet.get_fdata(dtype=np.float32).squeeze(), 1)
    head, random = truth > 0.2 * np.percentile(truth, 99), np.random.default_rng(0)
    frames = np.stack([ndimage.shift(truth, n * _DRIFT, order=1) for n in range(_FRAMES)], -1)
    frames *= 1 + 0.3 * random.standard_normal(frames.shape, np.float32)
    scan = folder / "dynamic.nii"
    nib.save(nib.Nifti1Image(frames, pet.affine), scan)
    scan.with_suffix(".json").write_text(json.dumps({"FrameDuration": [40] * _FRAMES}))
    ours = time_process([*PETGAN, "convert", scan, "--out", folder / "static"])
    peer = _python(_SIMPLEITK, scan, folder / "peer.nii.gz")

    def error(data: np.ndarray) -> str:
        return f"{np.sqrt(np.mean((data - truth)[head] ** 2)) / truth[head].mean():.1%}"

    made = [folder / "static/image.nii.gz", folder / "peer.nii.gz"]
    errors = [error(nib.Nifti1Image.from_filename(path).get_fdata()) for path in made]
    accuracy = f"RMS error {errors[0]}; peer {errors[1]}; unaligned {error(frames.mean(-1))}"
    return _row(f"Realign and average {_FRAMES} frames", "SimpleITK", ours, peer, accuracy)


def _archive(folder: Path) -> list[Cell]:
    """Real headers with tiny images, 100 to a series."""
    image = pydicom.dcmread(_BODY / "1-001.dcm")
    image.Rows, image.Columns, image.PixelData = 8, 8, bytes(128)
    image.SeriesDescription = "Florbetaben"
    for number in range(_PACS_FILES // 100):
        # Subjects named as in ADNI need no pseudonyms, so nothing is written to the home folder.
        series = folder / f"pacs/001_S_{number:04}/FBB/2020-01-01_10_00_00.0/1"
        series.mkdir(parents=True)
        image.SeriesInstanceUID, content = pydicom.uid.generate_uid(), io.BytesIO()
        image.save_as(content)
        for index in range(100):
            (series / f"I{index}").write_bytes(content.getvalue())
    ours = time_process([*PETGAN, "cohort", folder / "pacs", "--out", folder / "cohort"])
    part = _python(_PYDICOM, folder / "pacs")
    peer = Timed(part.seconds * _PACS_FILES / _PEER_FILES, part.peak_mb, "")
    found = json.loads((folder / "cohort/result.json").read_text())["values"]["scans"]
    accuracy = f"{found} of {_PACS_FILES // 100} series found"
    return _row(f"List {_PACS_FILES:,} DICOM files", "pydicom", ours, peer, accuracy)


def _large_mri(folder: Path) -> list[Cell]:
    t1 = nib.Nifti1Image.from_filename(min((SHARED_DATA / "ixi/t1").glob("*.nii.gz")))
    data = t1.get_fdata().astype(np.int16).repeat(4, 0).repeat(4, 1).repeat(4, 2)
    scan = folder / "t1.nii.gz"
    nib.save(nib.Nifti1Image(data, np.diag([0.5, 0.5, 0.5, 1])), scan)
    return _row("Read a 0.5 mm MRI", "nibabel", _python(_OURS, scan), _python(_NIBABEL, scan), "")


def _series(folder: Path) -> list[Cell]:
    ours = time_process([*PETGAN, "convert", _BODY, "--out", folder / "body"])
    peer = time_process([dcm2niix.bin, "-z", "i", "-f", "body", "-o", folder, _BODY])
    first, second = (
        nib.as_closest_canonical(nib.load(folder / name)).get_fdata()
        for name in ("body/image.nii.gz", "body.nii.gz")
    )
    accuracy = f"Largest difference {np.abs(first - second).max() / second.max():.0e} of the peak"
    return _row("Convert 267 DICOM slices", "dcm2niix", ours, peer, accuracy)


def _python(script: str, *arguments: Path) -> Timed:
    return time_process([sys.executable, "-c", script, *arguments])


def _row(job: str, name: str, ours: Timed, peer: Timed, accuracy: str) -> list[Cell]:
    ratio = peer.seconds / ours.seconds
    return [job, name, ours.seconds, peer.seconds, ratio, ours.peak_mb, peer.peak_mb, accuracy]


if __name__ == "__main__":
    show(run())
