import json

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import uid
from scipy import ndimage
from scipy.spatial.transform import Rotation

from petgan import Convert, PetganError
from petgan.imaging.naming import tracer_in
from petgan.imaging.reading import Choice, open_scan, read_any_tracer, read_scan, read_tracer
from scan_files import DICOM_AFFINE, dataset, dose, image, ramp, save, write_nifti, write_series

GAINS, SECONDS, STARTS = (1, 2, 5), (60, 120, 420), (0, 60, 180)
MEAN_GAIN = (60 + 240 + 2100) / 600


def stacked(gains):
    return np.stack([gain * ramp() for gain in gains], axis=-1)


def assert_gain(volume, gain):
    np.testing.assert_allclose(volume.data, gain * ramp(), rtol=1e-5)


def write_dynamic(folder, order=(0, 1, 2), clock="AcquisitionTime"):
    series = uid.generate_uid()
    for stored, frame in enumerate(order):
        times = {"AcquisitionTime": "110000", "SeriesTime": "110000"}
        times[clock] = {
            "AcquisitionTime": f"11{STARTS[frame] // 60:02}00",
            "FrameReferenceTime": 1000 * STARTS[frame],
        }[clock]
        write_series(
            folder,
            prefix=f"F{stored}_",
            SeriesInstanceUID=series,
            RescaleSlope=GAINS[frame],
            ActualFrameDuration=1000 * SECONDS[frame],
            RadiopharmaceuticalInformationSequence=dose("Florbetapir", "101000"),
            each=lambda k, stored=stored: {"InstanceNumber": 4 * stored + k},
            **times,
        )


@settings(max_examples=6)
@given(st.permutations([0, 1, 2]), st.sampled_from(["AcquisitionTime", "FrameReferenceTime"]))
def test_dicom_frames_in_any_order(tmp_path_factory, order, clock):
    folder = tmp_path_factory.mktemp("dynamic")
    write_dynamic(folder, order, clock)
    assert_gain(read_scan(folder), MEAN_GAIN)
    assert_gain(read_scan(folder, "pet", Choice(frames=(1, 2))), 300 / 180)
    assert_gain(read_scan(folder, "pet", Choice(minutes=(52, 54))), 3.5)


def test_a_frame_that_lacks_a_slice(tmp_path):
    write_dynamic(tmp_path)
    (tmp_path / "F1_003").unlink()
    with pytest.raises(PetganError, match=r"slice is missing.*F0_003 has 2 of 3 frames"):
        read_scan(tmp_path)


def test_enhanced_multi_frame(tmp_path):
    images = np.random.default_rng(0).permutation([(f, k) for f in range(3) for k in range(4)])
    per_frame = [
        dataset(
            PlanePositionSequence=[dataset(ImagePositionPatient=[-10, -20, 30 + 4 * k])],
            PixelValueTransformationSequence=[dataset(RescaleSlope=GAINS[f], RescaleIntercept=0)],
            FrameContentSequence=[
                dataset(
                    FrameAcquisitionDateTime=f"2021030411{STARTS[f] // 60:02}00",
                    FrameAcquisitionDuration=1000.0 * SECONDS[f],
                )
            ],
        )
        for f, k in images.tolist()
    ]
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[dataset(PixelSpacing=[3, 2])],
    )
    made = image(
        ramp()[..., images[:, 1]],
        SOPClassUID=uid.EnhancedPETImageStorage,
        SeriesInstanceUID=uid.generate_uid(),
        NumberOfFrames=12,
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=per_frame,
    )
    path = save(made, tmp_path / "pet.dcm")
    assert_gain(read_scan(path), MEAN_GAIN)
    assert_gain(read_scan(path, "pet", Choice(frames=(3,))), 5)
    np.testing.assert_allclose(read_scan(path).affine, DICOM_AFFINE)


@given(st.permutations([0, 1, 2]))
def test_a_4d_nifti_in_any_order(tmp_path_factory, order):
    gains, seconds, starts = ([values[i] for i in order] for values in (GAINS, SECONDS, STARTS))
    path = tmp_path_factory.mktemp("4d") / "a.nii.gz"
    write_nifti(path, stacked(gains), FrameDuration=seconds, FrameTimesStart=starts)
    assert_gain(read_scan(path), MEAN_GAIN)
    assert_gain(read_scan(path, "pet", Choice(frames=(2, 3))), 2340 / 540)


def test_frames_without_times_count_equally(tmp_path):
    scan = open_scan(write_nifti(tmp_path / "a.nii", stacked(GAINS)))
    assert_gain(scan.volume, 8 / 3)
    assert "count equally" in scan.notes[0]
    sitk.WriteImage(sitk.ReadImage(tmp_path / "a.nii"), tmp_path / "a.nrrd")
    assert_gain(read_scan(tmp_path / "a.nrrd"), 8 / 3)


def test_a_sequence_that_slicer_saved(tmp_path):
    header = (
        "NRRD0005\ntype: float\ndimension: 4\nspace: right-anterior-superior\nsizes: 3 6 5 4\n"
        "space directions: none (2,0,0) (0,3,0) (0,0,4)\nkinds: list domain domain domain\n"
        "endian: little\nencoding: raw\nspace origin: (1,2,3)\n\n"
    )
    path = tmp_path / "a.seq.nrrd"
    path.write_bytes(header.encode() + stacked(GAINS).transpose(2, 1, 0, 3).tobytes())
    assert_gain(read_scan(path), 8 / 3)
    np.testing.assert_allclose(read_scan(path).affine @ [1, 1, 1, 1], [3, 5, 7, 1])


def test_static_scans_that_look_dynamic(tmp_path):
    write_series(tmp_path / "beds", each=lambda k: {"FrameReferenceTime": 1000 * (k // 2)})
    one_frame = write_nifti(tmp_path / "one.nii", stacked([1]))
    summed = write_nifti(tmp_path / "sum.nii", FrameDuration=[600, 0], FrameTimesStart=[0, 600])
    for path in (tmp_path / "beds", one_frame, summed):
        scan = open_scan(path)
        assert_gain(scan.volume, 1)
        assert (scan.frames, scan.notes) == (1, ())


def test_a_scan_from_injection_keeps_its_tracers_late_window(tmp_path):
    times = {"FrameDuration": [600] * 7, "FrameTimesStart": list(range(0, 4200, 600))}
    data = stacked(range(1, 8))
    write_nifti(tmp_path / "a.nii", data, TracerName="PIB", InjectionStart=0, **times)
    assert_gain(read_scan(tmp_path / "a.nii"), 6.5)
    unknown = open_scan(write_nifti(tmp_path / "b.nii", data, **times))
    assert_gain(unknown.volume, 4)
    assert "span 70 min" in unknown.notes[0]
    assert_gain(read_scan(tmp_path / "b.nii", "pet", Choice(tracer="AV-45")), 6)
    with pytest.raises(PetganError, match="runs from injection to 70 min"):
        read_scan(write_nifti(tmp_path / "c.nii", data, InjectionStart=0, **times), "pet")


@pytest.mark.parametrize(
    ("sidecar", "settings", "message"),
    [
        ({"FrameDuration": [1, 2]}, {}, "holds 3 frames, and FrameDuration in its sidecar lists 2"),
        ({"FrameDuration": [1, "x", 3]}, {}, "not a list of times"),
        ({}, {"frames": (2, 4)}, "frame 4 of 3"),
        ({}, {"frames": (3, 2)}, "first and the last"),
        ({}, {"minutes": (50, 70)}, "no frame times"),
        ({}, {"modality": "mri"}, "holds 3 volumes"),
        (
            {"FrameDuration": 60, "FrameTimesStart": STARTS, "InjectionStart": -600},
            {"minutes": (50, 70)},
            "runs from 10 to 14 min",
        ),
    ],
)
def test_what_cannot_be_averaged(tmp_path, sidecar, settings, message):
    path = write_nifti(tmp_path / "a.nii", stacked(GAINS), **sidecar)
    with pytest.raises(PetganError, match=message):
        Convert(scan=path, out=tmp_path / "out", **settings).run()


def turned(data, degrees, voxels):
    matrix = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    centre = np.array(data.shape) / 2
    return ndimage.affine_transform(data, matrix, centre - matrix @ centre + voxels, order=1)


@pytest.mark.parametrize("scale", [1, 1e-8])
def test_a_moved_head_is_realigned_and_a_still_one_untouched(tmp_path, scale):
    random = np.random.default_rng(1)
    radius = np.linalg.norm(np.indices((48, 48, 40)).T - [24, 24, 20], axis=-1).T
    texture = ndimage.gaussian_filter(random.normal(size=radius.shape), 2.5)
    head = ndimage.gaussian_filter((radius < 15) * (1 + texture / texture.std() / 3), 1)
    affine = np.diag([4.0, 4, 4, 1])
    affine[:3, 3] = 400

    def averaged(*frames):
        data = np.stack(frames, -1) + random.normal(0, 0.05, (*head.shape, len(frames)))
        path = write_nifti(tmp_path / "a.nii", (scale * data).astype(np.float32), affine)
        return open_scan(path), data.mean(axis=-1)

    scan, plain = averaged(
        head, turned(head, (5, 0, -3), (1.5, -1, 0.5)), turned(head, (0,) * 3, 2)
    )
    ours, unaligned = (
        np.std((data - head)[radius < 17]) for data in (scan.volume.data / scale, plain)
    )
    assert ours < 0.035 < unaligned / 3
    assert scan.motion_mm == pytest.approx(8 * 3**0.5, abs=0.3)
    scan, plain = averaged(head, 0.9 * head, 0 * head)
    np.testing.assert_allclose(scan.volume.data / scale, plain, atol=1e-5)


@pytest.mark.parametrize(
    ("stated", "described", "tracer"),
    [
        ("Florbetapir F^18^", "", "florbetapir"),
        ("18FAV45", "", "florbetapir"),
        ("[11C]PiB", "", "pib"),
        ("FBP", "", "florbetapir"),
        ("18FAV1451", "", "flortaucipir"),
        ("AV-1451 flortaucipir", "amyloid AV45 study", "flortaucipir"),
        ("FDG -- fluorodeoxyglucose", "Brain FBB 90min", "florbetaben"),
        ("[18F]Florbetaben", "PET BRAIN TAU CORRECTED", "a tau tracer"),
        ("Florbetaben", "Brain FDG", "florbetaben"),
        ("Florbetaben", "Brain AV45", ""),
        ("Solution", "ADNI3_AV-45 (AC)", "florbetapir"),
        ("", "Brain FBP", ""),
        ("", "AV45 and FDG", ""),
    ],
)
def test_tracer_names(stated, described, tracer):
    assert tracer_in([stated], [described]) == tracer


def test_a_sidecar_is_inherited_in_bids(tmp_path):
    fields = {"TracerName": "Flutemetamol", "FrameDuration": SECONDS}
    (tmp_path / "rec-ac_pet.json").write_text(json.dumps(fields))
    path = write_nifti(tmp_path / "sub-1/pet/sub-1_rec-ac_pet.nii", stacked(GAINS), Units="Bq/mL")
    assert read_tracer(path) == "flutemetamol"
    assert_gain(read_scan(path), MEAN_GAIN)


def test_real_sidecars(shared, tmp_path):
    for sidecar in (shared / "data/dlbs").glob("*_pet.json"):
        path = write_nifti(tmp_path / "a.nii", **json.loads(sidecar.read_text()))
        assert read_any_tracer(path) == (
            "florbetapir" if "AV45" in sidecar.name else "flortaucipir"
        )
        assert_gain(read_scan(path), 1)
