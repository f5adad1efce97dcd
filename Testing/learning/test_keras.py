import gzip

import h5py
import nibabel as nib
import numpy as np
import pytest
import torch

import petgan
from petgan.cohorts.table import read_cohort
from petgan.learn.slices.kang import KangGenerator
from petgan.learn.slices.keras import read_generator


@pytest.fixture(params=["1ch", "3ch"])
def keras(request, shared, tmp_path):
    folder, file = shared / "data" / "keras", tmp_path / "generator.h5"
    file.write_bytes(gzip.decompress((folder / f"generator_{request.param}.h5.gz").read_bytes()))
    return file, np.load(folder / f"expected_{request.param}.npz")


def test_an_imported_generator_draws_what_keras_drew(keras):
    file, expected = keras
    with torch.no_grad():
        drawn = read_generator(file)(
            torch.tensor(expected["noise"]), torch.tensor(expected["level"])
        )
    assert np.abs(drawn.permute(0, 2, 3, 1).numpy() - expected["image"]).max() < 1e-4


def test_its_samples_are_marked_as_grey_levels(keras, tmp_path):
    imported = petgan.ImportKeras(negative=keras[0], positive=keras[0], out=tmp_path / "m").run()
    assert "not SUVR" in (imported.files["model"] / "card.json").read_text()
    sampled = petgan.Sample(
        model=tmp_path / "m", label="positive", count=1, out=tmp_path / "s"
    ).run()
    (row,) = read_cohort(sampled.files["cohort"])
    image = nib.load(row.pet)
    assert (row.extra["units"], image.shape) == ("grey", (79, 95, 36))
    assert b"SYNTHETIC GREY" in image.header["descrip"].item()
    assert 100 < image.get_fdata().mean() < 155


def test_weights_that_live_in_another_file_are_refused(keras, tmp_path):
    (tmp_path / "secret").write_bytes(bytes(4 * 8192))
    with h5py.File(keras[0], "r+") as stored:
        layer = stored["model_weights/sequential_1/dense_1"]
        del layer["bias:0"]
        layer.create_dataset("bias:0", (8192,), "f4", external=str(tmp_path / "secret"))
    with pytest.raises(petgan.PetganError, match="Kang's architecture"):
        read_generator(keras[0])


def test_other_files_are_refused(tmp_path):
    (tmp_path / "page.h5").write_text("<html>")
    with pytest.raises(petgan.PetganError, match="not a whole HDF5"):
        read_generator(tmp_path / "page.h5")
    with h5py.File(tmp_path / "huge.h5", "w") as stored:
        stored.create_dataset("dense_1/kernel:0", (10**6, 10**6), "f4")
    with pytest.raises(petgan.PetganError, match="Kang's architecture"):
        read_generator(tmp_path / "huge.h5")


def test_the_generator_has_the_papers_size():
    convolutions = [(128, 128), (128, 64), (64, 64), (64, 32), (32, 1)]
    expected = 36 * 300 + 301 * 8192 + sum((9 * a + 1) * b for a, b in convolutions) + 2 * 288
    assert sum(weight.numel() for weight in KangGenerator().parameters()) == expected
