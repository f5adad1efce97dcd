import gzip
import itertools
import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from petgan import Convert, PetganError
from petgan.imaging.reading import Choice, open_scan, read_scan, read_stamp
from petgan.imaging.resampling import from_itk
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume
from scan_files import AFFINE, ramp, write_nifti


def assert_is_the_ramp(volume):
    volume = volume.canonical()
    assert volume.data.dtype == np.float32
    np.testing.assert_allclose(volume.data, ramp())
    np.testing.assert_allclose(volume.affine, AFFINE, atol=1e-4)


def with_forms(path, qform, qcode, sform, scode):
    made = nib.Nifti1Image(ramp(), None)
    made.header.set_qform(qform, qcode)
    made.header.set_sform(sform, scode)
    nib.save(made, path)
    return path


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (nib.Nifti1Image, "a.nii"),
        (nib.Nifti1Image, "A.NII.GZ"),
        (nib.Nifti2Image, "a.nii.gz"),
        (nib.Nifti1Pair, "a.hdr"),
        (nib.Nifti1Pair, "A.IMG"),
        (nib.Nifti1Pair, "a.img.gz"),
        (nib.Nifti2Pair, "a.hdr"),
        (nib.Nifti1Image, "환자 ٣٤/my scan.v1.nii.gz"),
    ],
)
def test_every_nifti_is_the_same(tmp_path, kind, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    nib.save(kind(ramp().astype(np.int16), AFFINE), path)
    assert_is_the_ramp(read_scan(path))


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("suffix", ["nrrd", "nhdr", "mha", "mhd"])
def test_nrrd_and_metaimage_are_the_same(tmp_path, suffix, packed):
    made = sitk.ReadImage(write_nifti(tmp_path / "a.nii"))
    sitk.WriteImage(sitk.DICOMOrient(made, "PSR"), tmp_path / f"a.{suffix}", packed)
    renamed = (tmp_path / f"a.{suffix}").rename(tmp_path / f"뇌 ٣.{suffix.upper()}")
    assert_is_the_ramp(read_scan(renamed))


@given(st.permutations([0, 1, 2]), st.tuples(*[st.sampled_from([1, -1])] * 3))
def test_any_axis_order(tmp_path_factory, axes, signs):
    path = tmp_path_factory.mktemp("order") / "a.nii"
    nib.save(nib.Nifti1Image(ramp(), AFFINE).as_reoriented(np.c_[axes, signs]), path)
    assert_is_the_ramp(read_scan(path))


def test_scaling_byte_order_and_metres(tmp_path):
    header = nib.Nifti1Header(endianness=">")
    header.set_data_dtype(np.int16)
    header.set_xyzt_units("meter")
    made = nib.Nifti1Image(
        2 * ramp().astype(np.int16) - 6, np.diag([1e-3] * 3 + [1]) @ AFFINE, header
    )
    made.header.set_slope_inter(0.5, 3)
    nib.save(made, tmp_path / "a.nii")
    assert_is_the_ramp(read_scan(tmp_path / "a.nii"))


def test_a_download_that_the_browser_unpacked(tmp_path):
    assert_is_the_ramp(read_scan(write_nifti(tmp_path / "a.nii").rename(tmp_path / "a.nii.gz")))


def test_slight_shear_is_read_and_survives_conversion(tmp_path):
    sheared = AFFINE.copy()
    sheared[0, 1] = 0.06
    path = write_nifti(tmp_path / "a.nii", affine=sheared)
    with pytest.raises(RuntimeError):
        sitk.ReadImage(path)
    converted = Convert(scan=path, out=tmp_path / "out").run().files["image"]
    np.testing.assert_allclose(read_scan(converted).affine, sheared, atol=1e-5)
    np.testing.assert_array_equal(read_scan(converted).data, ramp())
    assert sitk.ReadImage(converted).GetSize() == ramp().shape


@pytest.mark.parametrize("fault", ["shifted", "flipped", "flipped in place", "scaled"])
@pytest.mark.parametrize(("qcode", "scode"), [*itertools.product([0, 1, 2], [1, 2, 4])])
def test_two_places_are_settled_as_itk_does(tmp_path, fault, qcode, scode):
    other = AFFINE @ np.diag([{"shifted": 1, "scaled": 1.2}.get(fault, -1), 1, 1, 1])
    other[0, 3] += 0 if fault == "flipped in place" else 30
    path = with_forms(tmp_path / "a.nii", AFFINE, qcode, other, scode)
    scan = open_scan(path)
    np.testing.assert_allclose(scan.volume.affine, from_itk(sitk.ReadImage(path)).affine, atol=1e-4)
    assert bool(scan.notes) == (qcode > 0 or fault == "scaled")


@pytest.mark.parametrize(("scode", "x"), [(1, 25), (2, -5), (4, -5)])
def test_only_a_scanner_sform_beats_the_qform(tmp_path, scode, x):
    shifted = AFFINE.copy()
    shifted[0, 3] = 25
    assert read_scan(with_forms(tmp_path / "a.nii", AFFINE, 1, shifted, scode)).affine[0, 3] == x


@pytest.mark.parametrize("name", ["analyze.hdr", "uncoded.nii", "bare.nrrd", "bare.mha"])
def test_no_orientation_is_refused_until_stated(tmp_path, name):
    path, voxels = tmp_path / name, ramp().T.tobytes()
    if name == "analyze.hdr":
        nib.save(nib.AnalyzeImage(ramp(), AFFINE), path)
    elif name == "uncoded.nii":
        with_forms(path, AFFINE, 0, AFFINE, 0)
    elif name == "bare.nrrd":
        fields = "type: float\ndimension: 3\nsizes: 6 5 4\nspacings: 2 3 4\nendian: little"
        path.write_bytes(f"NRRD0004\n{fields}\nencoding: raw\n\n".encode() + voxels)
    else:
        fields = "NDims = 3\nDimSize = 6 5 4\nElementSpacing = 2 3 4\nElementType = MET_FLOAT"
        path.write_bytes(f"{fields}\nElementDataFile = LOCAL\n".encode() + voxels)
    with pytest.raises(PetganError, match="left and right are unknown"):
        read_scan(path)
    with pytest.raises(PetganError, match="not an orientation"):
        read_scan(path, choice=Choice(orientation="LRS"))
    volume = read_scan(path, choice=Choice(orientation="las"))
    np.testing.assert_array_equal(volume.affine[:3, :3], np.diag([-2, 3, 4]))
    np.testing.assert_array_equal(volume.data, ramp())


def test_nan_and_infinity_are_missing(tmp_path):
    data = ramp()
    data[0, 0, :2] = np.nan, np.inf
    volume = read_scan(write_nifti(tmp_path / "a.nii", data))
    assert np.isnan(volume.data).sum() == 2
    assert np.nanmax(volume.data) == ramp().max()


@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.95])
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd", "z.nrrd", "a.mha", "z.mha"])
def test_a_truncated_file_is_refused_by_name(tmp_path, capfd, name, kept):
    noise = np.random.default_rng(0).random((12, 12, 12), np.float32)
    path = tmp_path / name
    sitk.WriteImage(sitk.GetImageFromArray(noise), path, name[0] == "z")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(PetganError, match=f"{name} is truncated"):
        read_scan(path)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.mha"])
def test_damage_among_packed_voxels_never_passes(tmp_path, name):
    noise = np.random.default_rng(0).random((12, 12, 12), np.float32)
    sitk.WriteImage(sitk.GetImageFromArray(noise), tmp_path / name, True)
    whole = (tmp_path / name).read_bytes()
    for place in range(1000, 6000, 250):
        (tmp_path / name).write_bytes(whole[:place] + b"damage" + whole[place + 6 :])
        with pytest.raises(PetganError, match="damaged"):
            read_scan(tmp_path / name)


@pytest.mark.filterwarnings("error")
@given(st.dictionaries(st.integers(40, 347), st.integers(0, 255), min_size=1, max_size=40))
def test_a_damaged_header_is_read_or_refused(tmp_path_factory, changes):
    path = with_forms(tmp_path_factory.mktemp("damage") / "a.nii", AFFINE, 1, AFFINE, 1)
    content = bytearray(path.read_bytes())
    for place, byte in changes.items():
        content[place] = byte
    path.write_bytes(content)
    try:
        assert np.isfinite(read_scan(path).affine).all()
    except PetganError as error:
        assert "a.nii" in str(error)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((2000, 2000, 2000), "over the limit of 300,000,000"),
        ((8, 8, 8, 501), "over the limit of 500"),
        ((500, 500, 500, 100), "over the limit of 8 GB"),
        ((400, 400, 400), "truncated"),
        ((64, 64, 1), "not a 3D scan"),
        ((8, 8, 8, 2, 3), "colours or vectors"),
    ],
)
def test_a_header_that_claims_too_much(tmp_path, shape, message):
    header = nib.Nifti1Header()
    header.set_data_shape(shape)
    (tmp_path / "a.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(10**6)))
    with pytest.raises(PetganError, match=message):
        read_scan(tmp_path / "a.nii.gz")


def test_nothing_is_unpacked_beyond_the_voxels(tmp_path):
    path = write_nifti(tmp_path / "a.nii.gz")
    path.write_bytes(path.read_bytes() + gzip.compress(bytes(10**6)) + b"would fail if reached")
    assert_is_the_ramp(read_scan(path))


@pytest.mark.parametrize(
    ("sizes", "data_file", "message"),
    [
        ("9000 9000 9000", "a.raw", "over the limit"),
        ("6 5 4", "../a.raw", "outside its folder"),
        ("6 5 4", "{outside}/a.raw", "outside its folder"),
        ("6 5 4", "link.raw", "outside its folder"),
        ("6 5 4", "lost.raw", "needs lost.raw"),
        ("6 5 4", "s%03d.raw 1 4 1", "many data files"),
    ],
)
@pytest.mark.parametrize("suffix", ["nhdr", "mhd"])
def test_detached_headers(tmp_path, suffix, sizes, data_file, message):
    path = tmp_path / "in" / f"a.{suffix}"
    path.parent.mkdir()
    for folder in (tmp_path, path.parent):
        (folder / "a.raw").write_bytes(ramp().tobytes())
    (path.parent / "link.raw").symlink_to(tmp_path / "a.raw")
    name = data_file.format(outside=tmp_path)
    path.write_text(
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {sizes}\nendian: little\nencoding: raw\n"
        f"data file: {name}\n"
        if suffix == "nhdr"
        else f"NDims = 3\nDimSize = {sizes}\nElementType = MET_FLOAT\nElementDataFile = {name}\n"
    )
    with pytest.raises(PetganError, match=message):
        read_scan(path, choice=Choice(orientation="RAS"))


def test_what_is_no_scan(tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    nib.save(nib.Nifti1Pair(ramp(), AFFINE), tmp_path / "a.hdr")
    (tmp_path / "a.img").unlink()
    cases = {"lost.nii": "does not exist", "notes.txt": "not a scan", "a.hdr": "needs a.img"}
    for name, message in (cases | {"": "holds no DICOM"}).items():
        with pytest.raises(PetganError, match=message):
            read_scan(tmp_path / name)


def test_a_synthetic_scan_stays_marked_and_a_foreign_header_is_dropped(tmp_path):
    stamp = Stamp("synthetic", "suvr", True, "florbetaben")
    path = write_volume(Volume(ramp(), AFFINE), tmp_path / "a.nii.gz", stamp)
    result = Convert(scan=path, out=tmp_path / "a").run()
    assert (read_stamp(result.files["image"]), result.synthetic) == (stamp, True)

    named = nib.Nifti1Image(ramp(), AFFINE)
    named.header["descrip"] = named.header["db_name"] = "Zebrowski"
    nib.save(named, tmp_path / "b.nii")
    converted = Convert(scan=tmp_path / "b.nii", out=tmp_path / "b").run().files["image"]
    assert b"Zebrowski" not in gzip.decompress(converted.read_bytes())


def test_a_nifti_and_a_csv_load_no_other_reader(tmp_path):
    write_nifti(tmp_path / "a.nii")
    (tmp_path / "a.csv").write_text("subject,pet\n1,a.nii\n")
    script = (
        "import sys; from petgan.imaging.reading import *; from petgan.cohorts.table import *;"
        "pet = read_cohort('a.csv').rows[0].pet; read_scan(pet); read_tracer(pet);"
        "print(*{'pydicom', 'openpyxl', 'SimpleITK'} & set(sys.modules)); import pydicom"
    )
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (ran.returncode, ran.stdout.strip()) == (0, b"")
