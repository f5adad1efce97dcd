import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from petgan import PetganError
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume

slicer = pytest.importorskip("slicer")
import vtk  # noqa: E402

from petgan.scene import export  # noqa: E402
from petgan.scene.volumes import load_volume  # noqa: E402


def rigid(degrees, shift):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    matrix[:3, 3] = shift
    return matrix


def transform_node(scene, matrix, parent=None):
    node = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(node, matrix)
    node.SetAndObserveTransformNodeID(parent.GetID() if parent else None)
    return node


def centre_of(path):
    image = nib.load(path)
    return (image.affine @ [*ndimage.center_of_mass(image.get_fdata()), 1])[:3]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(
    order=st.permutations([0, 1, 2]),
    signs=st.tuples(*[st.sampled_from([-1.0, 1.0])] * 3),
    degrees=st.tuples(*[st.floats(-40, 40)] * 3),
    shear=st.floats(0, 0.1),
)
def test_every_voxel_keeps_its_place_in_and_out(headless, tmp_path, order, signs, degrees, shear):
    axes = np.eye(4)
    axes[:3, :3] = np.eye(3)[:, order] * signs * [1, 2, 3]
    axes[0, :3] += shear * axes[1, :3]
    affine = rigid(degrees, (400, -3, 8)) @ axes
    data = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    source = write_volume(Volume(data, affine), tmp_path / "사진 in.nii.gz")

    node = load_volume(headless.scene, source, "Scan", "anatomy")
    written = nib.load(export.write_volume(node, tmp_path / "out.nii"))

    for index in [(0, 0, 0), (2, 1, 4), (1, 3, 2)]:
        at = np.linalg.solve(written.affine, affine @ [*index, 1])[:3]
        assert at == pytest.approx(np.round(at), abs=1e-3)
        assert written.get_fdata()[tuple(np.round(at).astype(int))] == data[index]


def test_a_volume_lies_where_slicers_own_reader_puts_it(headless, tmp_path):
    affine = rigid((10, 5, -20), (1, 2, 3)) @ np.diag([-1.0, 2.0, 3.0, 1.0])
    data = np.random.default_rng(0).random((5, 6, 7), dtype=np.float32)
    path = write_volume(Volume(data, affine), tmp_path / "scan.nii.gz")
    ours = load_volume(headless.scene, path, "Scan", "anatomy")
    theirs = headless.modules["Volumes"].AddArchetypeVolume(str(path), "Theirs", 4)
    written = [
        nib.load(export.write_volume(n, tmp_path / f"{n.GetName()}.nii")) for n in (ours, theirs)
    ]
    first, second = map(nib.as_closest_canonical, written)
    assert first.affine == pytest.approx(second.affine, abs=1e-4)
    assert np.array_equal(first.get_fdata(), second.get_fdata())


def test_nested_transforms_are_applied_and_the_node_is_untouched(headless, ball, tmp_path):
    node = load_volume(headless.scene, ball("pet"), "PET", "suvr")
    outer, inner = rigid((0, 0, 30), (5, 0, 0)), rigid((20, 0, 0), (0, 7, -9))
    parent = transform_node(headless.scene, inner, transform_node(headless.scene, outer))
    node.SetAndObserveTransformNodeID(parent.GetID())
    origin = node.GetOrigin()

    written = export.write_volume(node, tmp_path / "out.nii")

    assert centre_of(written) == pytest.approx((outer @ inner @ [10, -20, 14, 1])[:3], abs=0.01)
    assert (node.GetOrigin(), node.GetParentTransformNode()) == (origin, parent)


def test_a_warp_is_applied_and_the_node_is_untouched(headless, ball, tmp_path):
    node = load_volume(headless.scene, ball("pet"), "PET", "suvr")
    source, target, warp = vtk.vtkPoints(), vtk.vtkPoints(), vtk.vtkThinPlateSplineTransform()
    for corner in np.ndindex(2, 2, 2):
        source.InsertNextPoint(np.array(corner) * 200.0 - 100)
        target.InsertNextPoint(np.array(corner) * 200.0 - 100 + (12, 0, 0))
    warp.SetBasisToR()
    warp.SetSourceLandmarks(source)
    warp.SetTargetLandmarks(target)
    parent = headless.scene.AddNewNodeByClass("vtkMRMLTransformNode")
    parent.SetAndObserveTransformToParent(warp)
    node.SetAndObserveTransformNodeID(parent.GetID())
    before = slicer.util.arrayFromVolume(node).copy()

    written = export.write_volume(node, tmp_path / "out.nii")

    assert centre_of(written) == pytest.approx((22, -20, 14), abs=0.5)
    assert np.array_equal(slicer.util.arrayFromVolume(node), before)


def test_a_transform_file_resamples_as_the_node_moves(headless, ball, tmp_path):
    move = rigid((0, 10, 20), (8, -4, 6))
    path = export.write_transform(transform_node(headless.scene, move), tmp_path / "move.tfm")
    pet = sitk.ReadImage(ball("pet"))
    sitk.WriteImage(sitk.Resample(pet, sitk.ReadTransform(path)), tmp_path / "moved.nii")
    assert centre_of(tmp_path / "moved.nii") == pytest.approx(
        (move @ [10, -20, 14, 1])[:3], abs=0.2
    )


def test_a_transform_that_already_moves_the_scan_is_not_applied_twice(headless, ball, tmp_path):
    node = load_volume(headless.scene, ball("pet"), "PET", "suvr")
    move = transform_node(headless.scene, rigid((0, 0, 0), (8, 0, 0)))
    node.SetAndObserveTransformNodeID(move.GetID())
    files = export.write_nodes({"pet": node, "transform": move, "seed": 3}, tmp_path)
    assert centre_of(files["pet"]) == pytest.approx((18, -20, 14), abs=0.01)
    assert sitk.ReadTransform(files["transform"]).TransformPoint((1, 2, 3)) == (1, 2, 3)
    assert files["seed"] == 3


def test_the_patients_name_stays_in_the_scene(headless, ball, tmp_path):
    image = nib.load(ball("pet"))
    image.header["descrip"] = "DOE^JANE"
    nib.save(image, tmp_path / "DOE JANE.nii")
    node = headless.modules["Volumes"].AddArchetypeVolume(str(tmp_path / "DOE JANE.nii"), "DOE", 4)
    written = export.write_nodes({"pet": node}, tmp_path)["pet"]
    assert written.name == "pet.nii"
    assert b"DOE" not in written.read_bytes()


def test_a_synthetic_scan_stays_marked_however_it_was_loaded(headless, ball, tmp_path):
    stamp = Stamp("synthetic", "suvr", in_mni=True)
    path = ball("pet", stamp=stamp)
    ours = load_volume(headless.scene, path, "PET", "suvr", synthetic=True)
    theirs = headless.modules["Volumes"].AddArchetypeVolume(str(path), "Dragged in", 4)

    def stamp_written(node):
        header = nib.load(export.write_volume(node, tmp_path / "out.nii")).header
        return Stamp.parse(header["descrip"].item().decode())

    assert stamp_written(ours) == stamp_written(theirs) == stamp
    ours.SetAndObserveTransformNodeID(transform_node(headless.scene, rigid((0, 0, 9), 0)).GetID())
    assert stamp_written(ours) == Stamp("synthetic", "suvr", in_mni=False)


@pytest.mark.parametrize("kind", ["vtkMRMLScalarVolumeNode", "vtkMRMLModelNode"])
def test_a_node_without_voxels_is_refused_by_name(headless, tmp_path, kind):
    with pytest.raises(PetganError, match="'Empty' holds no scan"):
        export.write_nodes({"pet": headless.scene.AddNewNodeByClass(kind, "Empty")}, tmp_path)


def test_a_truncated_file_is_refused(headless, ball):
    path = ball("pet")
    path.write_bytes(path.read_bytes()[:600])
    with pytest.raises(PetganError, match="missing or damaged"):
        load_volume(headless.scene, path, "PET", "suvr")


def test_a_header_that_claims_too_much_is_refused_unread(headless, tmp_path):
    image = nib.Nifti1Image(np.zeros((2, 2, 2), np.float32), np.eye(4))
    image.header["dim"][1:4] = 30_000
    (tmp_path / "huge.nii").write_bytes(image.header.binaryblock + bytes(100))
    with pytest.raises(PetganError, match="missing or damaged"):
        load_volume(headless.scene, tmp_path / "huge.nii", "PET", "suvr")
