import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import petgan
from petgan.cohorts.table import write_cohort
from petgan.core.card import open_model
from petgan.core.cohort import Cohort
from petgan.core.errors import PetganError
from petgan.imaging.reading import read_scan
from petgan.workflows.classifiers.amyloid import load_amyloid
from petgan.workflows.classifiers.kept import kept_scores
from petgan.workflows.classifiers.progression import load_progression

SAMPLES = Path(__file__).parents[1] / "formats" / "classifiers"


def trained(task, rows, folder, **fields):
    """The last two subjects are kept for testing."""
    rows = (*rows[:-2], *(replace(row, split="test") for row in rows[-2:]))
    table = write_cohort(Cohort(rows), folder / "cohort.csv")
    return task(cohort=table, out=folder / "out", **fields).run()


@pytest.fixture(scope="module")
def svm(rows, tmp_path_factory):
    return trained(petgan.TrainAmyloid, rows, tmp_path_factory.mktemp("svm"), levels=16, trials=5)


@pytest.fixture(scope="module")
def resnet(mci_rows, tmp_path_factory):
    size = {"depth": 10, "width": 8, "spacing": 12, "epochs": 50}
    return trained(petgan.TrainProgression, mci_rows, tmp_path_factory.mktemp("resnet"), **size)


@pytest.mark.parametrize(
    ("name", "labels"), [("svm", "negative positive"), ("resnet", "stable progressive")]
)
def test_unseen_scans_are_classified_and_the_lesion_is_found(name, labels, rows, request, tmp_path):
    model = request.getfixturevalue(name).files["model"]
    results = [
        petgan.Classify(pet=row.pet, model=model, out=tmp_path / row.label).run()
        for row in rows[-2:]
    ]
    assert [result.values["label"] for result in results] == labels.split()
    assert results[0].values["probability"] < 0.5 < results[1].values["probability"]
    assert results[0].values["suvr"] + 0.1 < results[1].values["suvr"]
    assert any("research use" in note for note in results[1].notes)
    assert not any("trained on this scan" in note for note in results[1].notes)
    saliency = read_scan(results[1].files["saliency"])
    peak = saliency.affine @ [*np.unravel_index(saliency.data.argmax(), saliency.data.shape), 1]
    assert peak[1] > 0  # The lesion starts at y = 20 mm, and the brain runs from -105 to 70.


def test_a_card_lists_digests_and_no_name(svm, resnet, rows):
    for result in (svm, resnet):
        model = result.files["model"]
        assert sorted(path.name for path in model.iterdir()) == ["card.json", "weights.safetensors"]
        assert not any(b"Hermione" in path.read_bytes() for path in model.iterdir())
        digests = open_model(model, "amyloid", "progression").card.digests
        assert [row.extra["pet_digest"] in digests for row in rows] == [True] * 18 + [False] * 2


def test_a_training_scan_is_pointed_out_with_its_levels(svm, rows, tmp_path):
    result = petgan.Classify(pet=rows[1].pet, model=svm.files["model"], out=tmp_path).run()
    assert any("trained on this scan" in note for note in result.notes)
    assert result.tables["levels"].rows == [[16, 8.0, pytest.approx(result.values["probability"])]]
    assert svm.values["balanced_accuracy"] == 1


def test_networks_learn_and_a_rerun_changes_nothing(quick_features, rows, tmp_path):
    fields = {"method": "network", "levels": (10, 22), "epochs": 40}
    first = trained(petgan.TrainAmyloid, rows, tmp_path, **fields)
    weights = (first.files["model"] / "weights.safetensors").stat().st_size
    assert first.values["auc"] == 1
    assert first.charts["levels"].series[0].x == [10, 22]
    again = trained(petgan.TrainAmyloid, rows, tmp_path, **fields)
    assert again.tables == first.tables
    assert (again.files["model"] / "weights.safetensors").stat().st_size == weights
    with pytest.raises(PetganError, match="cohort has changed"):
        trained(petgan.TrainAmyloid, rows[1:], tmp_path, **fields)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("svm", {"levels": [16, 99]}, "no valid 'levels'"),
        ("svm", {"levels": [16, 17]}, "does not hold the machines"),
        ("svm", {"method": "network"}, "does not fit"),
        ("svm", {"features": "0"}, "other DenseNet121 weights"),
        ("resnet", {"spacing": 1e-9}, "no valid 'spacing'"),
        ("resnet", {"depth": 152}, "does not fit"),
        ("resnet", {"pose": "rigid"}, "Give the raw PET"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(name, change, message, rows, request, tmp_path):
    model = shutil.copytree(request.getfixturevalue(name).files["model"], tmp_path / "model")
    card = json.loads((model / "card.json").read_text())
    card["network"] |= change
    (model / "card.json").write_text(json.dumps(card))
    with pytest.raises(PetganError, match=message):
        petgan.Classify(pet=rows[0].pet, model=model, out=tmp_path / "out").run()


def test_another_tracer_is_refused(svm, rows, tmp_path):
    with pytest.raises(PetganError, match="is pib, and the model learnt florbetaben"):
        petgan.Classify(pet=rows[0].pet, model=svm.files["model"], tracer="PiB", out=tmp_path).run()


def test_models_and_scores_of_format_1_still_open():
    features = np.linspace(0, 1, 1024, dtype=np.float32)[None, None]
    for method, wanted in (("svm", -1.2897), ("network", 0.8210)):
        model = open_model(SAMPLES / f"{method}-1", "amyloid")
        score = load_amyloid(model.weights, model.card.network["method"], 1, "cpu")
        assert score(features).item() == pytest.approx(wanted, abs=1e-3)
    model = open_model(SAMPLES / "resnet-1", "progression")
    network = load_progression(model.weights, 10, model.card.network["width"], "cpu")
    scan = np.linspace(0, 2, 12 * 20 * 20).reshape(1, 12, 20, 20)
    assert network.log_odds(scan).item() == pytest.approx(-1.3316, abs=1e-3)
    assert kept_scores(SAMPLES / "scores-1", "sample", None).tolist() == [[1.5], [-2]]
