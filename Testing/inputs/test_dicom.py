import gzip
import shutil
import tempfile

import dcm2niix
import nibabel as nib
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from pydicom.fileset import FileSet
from scipy import ndimage

from petgan import Convert, PetganError
from petgan.imaging.reading import Choice, open_scan, read_any_tracer, read_scan, read_tracer
from scan_files import DICOM_AFFINE, NAME, PATIENT_ID, dose, image, ramp, save, write_series


def test_geometry_and_values(tmp_path):
    write_series(tmp_path / "환자 ٣", each=lambda k: {"InstanceNumber": 9 - k})
    volume = read_scan(tmp_path)
    np.testing.assert_array_equal(volume.data, ramp())
    np.testing.assert_allclose(volume.affine, DICOM_AFFINE)


def test_an_oblique_stack_lies_where_itk_puts_it(tmp_path):
    paths = write_series(
        tmp_path,
        modality="MR",
        ImageOrientationPatient=[0, 0.8, 0.6, 0, 0.6, -0.8],
        each=lambda k: {"ImagePositionPatient": [5 - 1.5 * k, 7, 9]},
    )
    itk = sitk.ReadImage([str(path) for path in paths])
    volume = read_scan(paths[2])
    expected = np.array(itk.TransformIndexToPhysicalPoint((5, 3, 2))) * [-1, -1, 1]
    np.testing.assert_allclose((volume.affine @ [5, 3, 2, 1])[:3], expected, atol=1e-6)
    assert volume.data[5, 3, 2] == itk[5, 3, 2]


@pytest.mark.parametrize("scale", [1, 1e-8])
def test_each_slice_has_its_own_slope(tmp_path, scale):
    slopes = [f"{scale * slope:g}" for slope in (1, 0.4, 0.4)]
    write_series(
        tmp_path,
        np.full((4, 4, 3), 2),
        Units="CNTS",
        PatientWeight=0,
        each=lambda k: {"RescaleSlope": slopes[k]},
    )
    np.testing.assert_allclose(read_scan(tmp_path).data[0, 0] / scale, [2, 0.8, 0.8], rtol=1e-6)


@pytest.fixture
def pacs(tmp_path):
    root = tmp_path / "pacs"
    write_series(root / "a/b", SeriesNumber=3, RadiopharmaceuticalInformationSequence=dose("FBB"))
    write_series(root / "a/b", 2 * ramp(), prefix="N", SeriesNumber=4, CorrectedImage=["DECY"])
    write_series(root / "c", 3 * ramp(), "CT", SeriesNumber=2, RescaleIntercept=-1024)
    write_series(root / "d", 4 * ramp(), "MR", SeriesNumber=5, SeriesDescription="t1_mprage_sag")
    write_series(root / "e", 5 * ramp(), "MR", SeriesNumber=6, SeriesDescription="T2 FLAIR")
    write_series(root / "f", 6 * ramp(), SeriesNumber=7, ImageType=["DERIVED", "SECONDARY", "MIP"])
    write_series(root / "g", 7 * ramp(), CorrectedImage=None, SeriesDescription="Brain_NAC")
    save(image(ramp()[..., 0], SeriesInstanceUID=uid.generate_uid()), root / "a/b/screenshot")
    FileSet().write(root)
    for name, content in {"README": b"hi", "a/b/empty": b"", "a/b/._IM001": b"\0" * 200}.items():
        (root / name).write_bytes(content)
    return root


def test_a_pacs_folder_gives_the_scan_that_is_asked_for(pacs):
    for source in (pacs, pacs / "DICOMDIR", pacs / "a/b/IM002"):
        np.testing.assert_array_equal(read_scan(source).data, ramp())
    np.testing.assert_array_equal(read_scan(pacs, "ct").data, 3 * ramp() - 1024)
    np.testing.assert_array_equal(read_scan(pacs, "mri").data, 4 * ramp())
    assert read_tracer(pacs) == "florbetaben"


def test_several_that_fit_are_listed_and_can_be_chosen(pacs):
    write_series(pacs / "h", 8 * ramp(), SeriesNumber=8, SeriesDescription="PSF TOF")
    with pytest.raises(PetganError, match=r"(?s)2 series that fit.*series 3.*series 8.*PSF TOF"):
        read_scan(pacs)
    np.testing.assert_array_equal(read_scan(pacs, "pet", Choice(series="8")).data, 8 * ramp())
    assert "not corrected" in open_scan(pacs, "pet", Choice(series="4")).notes[0]


def test_the_wrong_kind_of_scan_is_named(pacs):
    with pytest.raises(PetganError, match=r"(?s)no usable PET.*not corrected for attenuation"):
        read_scan(pacs / "g")
    with pytest.raises(PetganError, match=r"(?s)no usable PET.*MRI 't1_mprage_sag'"):
        read_scan(pacs / "d", "pet")


def test_a_series_exported_twice_and_spread_over_folders(tmp_path):
    paths = write_series(tmp_path / "one")
    shutil.copytree(tmp_path / "one", tmp_path / "copy")
    paths[1].rename(tmp_path / "elsewhere")
    (tmp_path / "copy" / paths[1].name).unlink()
    scan = open_scan(tmp_path)
    np.testing.assert_array_equal(scan.volume.data, ramp())
    assert scan.frames == 1


def test_files_without_preamble_or_series_identifier(tmp_path):
    for path in write_series(tmp_path / "old"):
        made = pydicom.dcmread(path)
        made.preamble = None
        del made.file_meta
        pydicom.dcmwrite(path.with_suffix(".img"), made, implicit_vr=True, little_endian=True)
        path.unlink()
    write_series(tmp_path / "blank", SeriesInstanceUID="")
    for name in ("old", "blank"):
        np.testing.assert_array_equal(read_scan(tmp_path / name).data, ramp())


def test_only_the_first_echo_of_an_mri(tmp_path):
    series = uid.generate_uid()
    for echo in (2, 1):
        write_series(
            tmp_path, echo * ramp(), "MR", f"E{echo}", SeriesInstanceUID=series, EchoTime=echo
        )
    np.testing.assert_array_equal(read_scan(tmp_path).data, ramp())


@pytest.mark.parametrize("modality", ["PT", "MR", "CT"])
@pytest.mark.parametrize("lost", [1, 3])
def test_a_missing_slice_is_refused_by_name(tmp_path, modality, lost):
    write_series(tmp_path, ramp((4, 4, 6)), modality)[lost].unlink()
    with pytest.raises(PetganError, match=f"missing between .*IM00{lost - 1} and IM00{lost + 1}"):
        read_scan(tmp_path)


@pytest.mark.parametrize("size", [0, 100, 200, 500, 700, -300, -1])
@pytest.mark.parametrize("which", [0, 2, 3])
def test_a_truncated_slice_is_refused_by_name(tmp_path, which, size):
    path = write_series(tmp_path, ramp((16, 16, 4)))[which]
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(PetganError, match=f"{path.name} is truncated"):
        read_scan(tmp_path)


def test_a_header_that_claims_too_much(tmp_path):
    write_series(tmp_path / "wide", Rows=60_000, Columns=60_000)
    write_series(tmp_path / "deep", NumberOfFrames=10**9)
    for name in ("wide", "deep"):
        with pytest.raises(PetganError, match="over the limit"):
            read_scan(tmp_path / name)


def test_a_tilted_ct_with_uneven_gaps_keeps_its_shape(tmp_path):
    heights = np.r_[np.arange(0, 40, 2.0), np.arange(40, 90, 5.0)]
    down, centre = np.array([0, 0.96, -0.28]), np.array([30, 45, 30])
    i, j, z = np.meshgrid(np.arange(32), np.arange(32), heights, indexing="ij")
    lps = 2 * i[..., None] * [1, 0, 0] + 3 * j[..., None] * down + z[..., None] * [0, 0, 1]
    write_series(
        tmp_path,
        np.where(np.linalg.norm(lps - centre, axis=-1) < 24, 0, -1000),
        "CT",
        ImageOrientationPatient=[1, 0, 0, *down],
        each=lambda k: {"ImagePositionPatient": [0, 0, heights[k]]},
    )
    volume = read_scan(tmp_path)
    ball = nib.affines.apply_affine(volume.affine, np.argwhere(volume.data > -500))
    np.testing.assert_allclose(ball.mean(axis=0), centre * [-1, -1, 1], atol=0.5)
    np.testing.assert_allclose(np.cov(ball.T) / (24**2 / 5), np.eye(3), atol=0.06)
    axes = volume.affine[:3, :3] / volume.grid.spacing
    np.testing.assert_allclose(axes.T @ axes, np.eye(3), atol=1e-6)


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("packing", ["RLE", "JPEG", "JPEG2000"])
def test_packed_pixels_leave_no_copy(tmp_path, monkeypatch, packing, signed):
    data = 37 * ramp((40, 36, 3)) % 30_000 - 900 * signed
    for path in write_series(
        tmp_path / "in", data, RescaleSlope=0.5, PixelRepresentation=int(signed)
    ):
        made = pydicom.dcmread(path)
        if packing == "RLE":
            made.compress(uid.RLELossless)
        else:
            plain = tmp_path / "packed.dcm"
            sitk.WriteImage(
                sitk.GetImageFromArray(made.pixel_array), plain, True, compressor=packing
            )
            packed = pydicom.dcmread(plain)
            made.file_meta.TransferSyntaxUID = packed.file_meta.TransferSyntaxUID
            made["PixelData"] = packed["PixelData"]
        assert made.file_meta.TransferSyntaxUID.is_compressed
        save(made, path)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    np.testing.assert_array_equal(read_scan(tmp_path / "in").data, data / 2)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(PetganError, match=f"{path.name} is truncated"):
        read_scan(tmp_path / "in")
    assert not list((tmp_path / "tmp").iterdir())


def test_no_identifier_reaches_the_output(pacs, tmp_path):
    result = Convert(scan=pacs, out=tmp_path / "out").run()
    assert read_tracer(result.files["image"]) == "florbetaben"
    for path in filter(lambda path: path.is_file(), (tmp_path / "out").rglob("*")):
        content = path.read_bytes()
        content = gzip.decompress(content) if path.suffix == ".gz" else content
        assert not any(word.encode() in content for word in (*NAME.split("^"), PATIENT_ID))


@pytest.mark.parametrize(
    "name", ["pet-cylinder", "pet-whole-body", "pet-mixed-slopes", "pet-philips-counts"]
)
def test_real_pet_matches_dcm2niix(shared, tmp_path, name):
    folder = shared / "data/dicom" / name
    dcm2niix.main(["-f", "peer", "-o", tmp_path, folder], check=True, capture_output=True)
    peer = nib.as_closest_canonical(nib.load(tmp_path / "peer.nii"))
    volume = read_scan(folder).canonical()
    np.testing.assert_allclose(volume.data, peer.get_fdata(), rtol=1e-5)
    np.testing.assert_allclose(volume.affine, peer.affine, atol=0.01)
    assert (read_any_tracer(folder), read_tracer(folder)) == ("FDG", "")


@pytest.mark.parametrize("name", ["pet-mixed-slopes", "pet-philips-counts"])
def test_reference_objects_have_their_published_ratios(shared, name):
    data = read_scan(shared / "data/dicom" / name).data
    inside = data[data > 0]
    np.testing.assert_allclose(
        [inside.min(), inside.max()] / np.median(inside), [0.2, 4], rtol=0.01
    )


def test_real_tilted_ct_shows_each_slice_where_it_was_taken(shared):
    folder = shared / "data/dicom/head-ct-tilted"
    volume = read_scan(folder)
    for name in ("03", "12", "18", "24"):
        one = pydicom.dcmread(folder / f"{name}.dcm")
        across, down = np.reshape(one.ImageOrientationPatient, (2, 3)) * one.PixelSpacing[0]
        rows, columns = np.mgrid[100:400:4, 100:400:4].reshape(2, -1, 1)
        ras = (one.ImagePositionPatient + columns * across + rows * down) * [-1, -1, 1]
        index = nib.affines.apply_affine(np.linalg.inv(volume.affine), ras)
        found = ndimage.map_coordinates(volume.data, index.T, order=1)
        assert np.corrcoef(found, one.pixel_array[rows, columns].ravel())[0, 1] > 0.98
