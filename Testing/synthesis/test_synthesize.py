import shutil
from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest

import petgan
from petgan.cli import main
from petgan.cohorts.labelled_heads import find_labelled_heads
from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.cohort import Cohort, Row
from petgan.core.files import DATA
from petgan.core.tracers import TRACERS
from petgan.imaging.reading import read_scan
from petgan.imaging.simulation.anatomy import labelled_anatomy
from petgan.imaging.simulation.pet import Scanner, expected_suvr


@pytest.fixture(scope="module")
def held_out(shared):
    return find_labelled_heads(shared / "data" / "ixi")[-1]


def synthesized(mri, out, centiloid):
    return nib.load(petgan.Synthesize(mri=mri, centiloid=centiloid, out=out).run().files["pet"])


def test_the_pet_follows_an_unseen_subjects_own_tissues(held_out, tmp_path):
    labels = nib.load(held_out.labels).get_fdata()
    negative, positive = (synthesized(held_out.t1, tmp_path / str(n), n) for n in (0, 100))
    assert negative.affine == pytest.approx(nib.load(held_out.t1).affine, abs=1e-4)
    assert (
        positive.header["descrip"]
        == b"PETGAN SYNTHETIC SUVR; 100 CL chosen, model saw only simulated PET"
    )

    anatomy = labelled_anatomy(read_scan(held_out.t1), read_scan(held_out.labels))
    ventricles, white, precuneus, cerebellum = (51, 52), range(81, 89), (168, 169), (38, 39)
    for centiloid, image in ((0, negative), (100, positive)):
        tracer, chance, pet = TRACERS["florbetaben"], np.random.default_rng(0), image.get_fdata()
        truth = expected_suvr(anatomy, tracer, centiloid, Scanner(7.25, 0), chance).data
        assert np.corrcoef(truth[labels > 0], pet[labels > 0])[0, 1] > 0.95
        for region in (np.isin(labels, c) for c in (ventricles, white, precuneus, cerebellum)):
            assert pet[region].mean() == pytest.approx(truth[region].mean(), abs=0.15)


def test_axis_order_and_scale_do_not_change_the_pet(held_out, tmp_path):
    turned = nib.as_closest_canonical(nib.load(held_out.t1))
    nib.save(nib.Nifti1Image(turned.get_fdata() * 1e4, turned.affine), tmp_path / "turned.nii")
    first = nib.as_closest_canonical(synthesized(held_out.t1, tmp_path / "a", 50)).get_fdata()
    second = synthesized(tmp_path / "turned.nii", tmp_path / "b", 50).get_fdata()
    assert np.abs(first - second)[first > 0.5].mean() < 0.02


def test_the_demo_draws_the_burden_that_it_was_asked_for(tmp_path):
    result = petgan.Demo(out=tmp_path).run()
    for chosen, _, measured in result.tables["burden"].rows:
        assert measured == pytest.approx(chosen, abs=10)
    assert result.files["picture"].exists()
    assert petgan.Result.load(tmp_path).synthetic


def test_the_demos_scene_reopens(tmp_path):
    pytest.importorskip("slicer")
    from petgan.scene.headless import Headless

    path = petgan.Demo(out=tmp_path).run().files["scene"]
    opened = Headless()
    scene = opened.scene
    assert scene.ReadFromMRB(str(path), True)
    names = [node.GetName() for node in scene.GetNodesByClass("vtkMRMLScalarVolumeNode")]
    assert sum("Synthetic" in name for name in names) == 2


def test_a_cohort_takes_burdens_by_row_and_sets_bad_scans_aside(raw, tmp_path):
    first, second = read_cohort(raw)
    rows = (
        replace(first, extra={"centiloid": "90,5", "site": "A"}),
        replace(second, extra={"centiloid": "n/a"}),
        Row("lost", mri=tmp_path / "lost.nii"),
    )
    task = petgan.Synthesize(
        cohort=write_cohort(Cohort(rows), tmp_path / "c.csv"), out=tmp_path / "o"
    )
    result = task.run()
    made = read_cohort(result.files["cohort"]).rows
    assert [(r.extra["requested_centiloid"], r.label) for r in made] == [
        ("90.5", "positive"),
        ("0", "negative"),
    ]
    assert (made[0].origin, made[0].extra["site"]) == ("synthetic", "A")
    assert result.tables["set_aside"].rows[0][0] == "lost"
    written = made[0].pet.stat().st_mtime_ns
    task.run()
    assert made[0].pet.stat().st_mtime_ns == written


@pytest.mark.parametrize("fault", ["truncated", "noise", "zeros", "pet"])
def test_what_is_not_a_t1_gets_one_message(raw, tmp_path, capsys, fault):
    row, path = read_cohort(raw).rows[0], tmp_path / "scan.nii.gz"
    if fault in ("truncated", "pet"):
        path.write_bytes(row.pet.read_bytes() if fault == "pet" else row.mri.read_bytes()[:90_000])
    else:
        data = np.random.default_rng(0).random((90, 90, 90), np.float32) * (fault == "noise")
        nib.save(nib.Nifti1Image(data, np.diag([2, 2, 2, 1])), path)
    assert main(["synthesize", "--mri", str(path), "--out", str(tmp_path / "out")]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert "scan.nii.gz" in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("weights.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        ("card.json", lambda data: data[:40], "damaged"),
        ("card.json", lambda data: data.replace(b'"width": ', b'"width": 99'), "does not fit"),
        ("card.json", lambda data: data.replace(b'"modern"', b"[]"), "not a whole model card"),
    ],
)
def test_a_damaged_model_is_refused(raw, tmp_path, file, damage, message):
    model = shutil.copytree(DATA / "models" / "mri2pet", tmp_path / "model")
    (model / file).write_bytes(damage((model / file).read_bytes()))
    with pytest.raises(petgan.PetganError, match=message):
        petgan.Synthesize(mri=read_cohort(raw).rows[0].mri, model=model, out=tmp_path / "o").run()


def test_prepare_measures_the_chosen_burden_on_a_stripped_head(held_out, tmp_path):
    t1, stripped = nib.load(held_out.t1), tmp_path / "stripped.nii"
    nib.save(
        nib.Nifti1Image(t1.get_fdata() * (nib.load(held_out.labels).get_fdata() > 0), t1.affine),
        stripped,
    )
    pet = synthesized(stripped, tmp_path / "made", 60).get_filename()
    found = petgan.Prepare(pet=pet, mri=held_out.t1, tracer="florbetaben", out=tmp_path / "o").run()
    assert found.values["centiloid"] == pytest.approx(60, abs=10)
