import base64
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from evaluation.phantoms import slab, write_set
from petgan import Evaluate, PetganError
from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.cohort import Cohort
from petgan.imaging.reading import read_stamp
from petgan.stats.distances import fid
from petgan.workflows.features import slab_features
from petgan.workflows.prepared import load_slab

LABELS = ["negative"] * 7 + ["positive"] * 7


def slabs(first, count=14):
    return [slab(first + n, LABELS[n]) for n in range(count)]


@pytest.fixture
def evaluate(tmp_path, pixel_features):
    def run(real, synthetic, **more):
        return Evaluate(
            real=real, synthetic=synthetic, levels=(22,), out=tmp_path / "out", **more
        ).run()

    return run


def test_disguised_copies_are_withheld_and_nobody_is_named(evaluate, tmp_path):
    training, synthetic = slabs(100), slabs(200)
    synthetic[0] = training[3]
    synthetic[2] = training[1][..., ::-1]
    synthetic[4] = ndimage.shift(training[5], (1, -2, 1.5), order=1, mode="nearest") * 1.1
    synthetic[6] = np.stack([training[level % 7][level] for level in range(36)])
    synthetic[8] = ndimage.gaussian_filter(
        ndimage.rotate(training[9], 3, (1, 2), False, order=1), 0.7
    )
    splits = ["train"] * 14 + ["test"] * 14
    real = write_set(tmp_path / "Hong Gil-dong", training + slabs(0), LABELS * 2, "MRN770", splits)
    made = write_set(tmp_path / "made", synthetic, LABELS, "fake", origin="synthetic")
    rows = list(read_cohort(made))
    rows[1] = replace(rows[1], subject="MRN7702", extra=rows[1].extra | {"born": "MRN-1950"})
    result = evaluate(real, write_cohort(Cohort(tuple(rows)), made))

    assert result.values["near_copies"] == [1, 3, 5, 7, 9]
    nearest = {row[0]: (row[1], row[3]) for row in result.tables["nearest"].rows}
    assert [nearest[n] for n in (1, 3, 5, 9)] == [(4, False), (2, True), (6, False), (10, False)]
    assert "fake1,4,MRN7704" in result.files["nearest_subjects"].read_text()
    released = read_cohort(result.files["released"])
    assert released.subjects == ["released-0002", *(f"fake{n}" for n in (4, 6, 8, *range(10, 15)))]
    assert np.array_equal(load_slab(released.rows[1]), synthetic[3])
    assert read_stamp(released.rows[1].pet).origin == "synthetic"
    assert len(list(result.files["released"].parent.iterdir())) == 10

    page = result.files["report"].read_bytes()
    embedded = b"".join(map(base64.b64decode, re.findall(rb'base64,([^"]+)', page)))
    shared = re.sub(rb'base64,[^"]+', b"", page) + embedded + result.files["released"].read_bytes()
    for secret in ("MRN77", "MRN-1950", "Gil-dong", tmp_path.name):
        assert secret.encode() not in shared


def test_a_shift_in_uptake_is_found_in_its_class_and_measured(evaluate, tmp_path):
    synthetic = slabs(200)
    synthetic[:7] = [one + 0.3 for one in synthetic[:7]]
    result = evaluate(
        write_set(tmp_path / "a", slabs(0), LABELS), write_set(tmp_path / "b", synthetic, LABELS)
    )
    classes = result.values["classes"]
    assert classes["negative"]["p"] <= 0.01 < classes["positive"]["p"]
    shifts = {r[0]: r[6] for r in result.tables["regions"].rows if r[1] == "Centiloid cortex"}
    assert shifts == pytest.approx({"negative": 0.3, "positive": 0}, abs=0.06)


def test_grey_levels_are_never_read_as_suvr(evaluate, tmp_path, pixel_features):
    grey = write_set(tmp_path / "b", [one * 97 for one in slabs(0, 4)], units="grey")
    result = evaluate(write_set(tmp_path / "a", slabs(0, 4)), grey)
    assert result.values["mmd"] == pytest.approx(0, abs=1e-3)
    assert {(image.min(), image.max()) for image in pixel_features.seen} == {(0, 1)}
    assert "regions" not in result.tables
    assert any("grey levels, not SUVR" in note for note in result.notes)
    assert [image.kind for image in result.images] == ["suvr", "grey"]


def test_another_tools_slabs_with_densenet_and_repeat_visits(published_weights, tmp_path):
    real = write_set(tmp_path / "a", slabs(0, 5), LABELS)
    real.write_text(real.read_text().replace("scan5,", "scan4,"))
    write_set(tmp_path / "b", slabs(200, 4))
    bare = tmp_path / "b" / "bare.csv"
    bare.write_text("Subject;PET\n" + "".join(f"{n};scan{n}.nii\n" for n in (1, 2, 3, 4)))
    result = Evaluate(real=real, synthetic=bare, levels=16, workers=1, out=tmp_path / "out").run()
    assert (result.values["n_real"], result.values["n_synthetic"]) == (4, 4)
    features = [slab_features(np.stack(slabs(n, 4)), levels=[16])[:, 0] for n in (0, 200)]
    assert result.values["fid"] == pytest.approx(fid(*features))
    assert "One set has no labels, so the classes are pooled." in result.notes
    assert not list((tmp_path / "out").glob("preparing*"))


def test_sets_that_cannot_be_compared_are_refused(evaluate, tmp_path):
    real = write_set(tmp_path / "a", slabs(0, 4), LABELS)
    made = write_set(tmp_path / "b", slabs(200, 4), ["positive"] * 4, "made", origin="synthetic")
    renamed = write_set(tmp_path / "c", slabs(0, 1), name="other")
    with pytest.raises(PetganError, match="'negative' has 4 real and 0 synthetic"):
        evaluate(real, made)
    with pytest.raises(PetganError, match="--real lists the synthetic scan made1"):
        evaluate(made, real)
    with pytest.raises(PetganError, match="Subject scan1 is in both"):
        evaluate(real, made, training=renamed)
