"""A patient's name and ID, planted in DICOM, reach nothing that is meant to be shared."""

import gzip
import tempfile
from pathlib import Path

import numpy as np

import petgan
from petgan.cohorts.table import read_cohort
from petgan.imaging.reading import read_scan
from scan_files import NAME, PATIENT_ID, dose, write_series


def write_dicom(scan, folder, modality, **fields):
    volume = read_scan(scan).canonical()
    data = (volume.data * 30_000 / volume.data.max())[::-1, ::-1]
    across, down, gap = (round(float(size), 4) for size in volume.grid.spacing)
    write_series(
        folder,
        np.rint(data),
        modality,
        PixelSpacing=[down, across],
        ImageComments=f"{NAME} {PATIENT_ID}",
        each=lambda k: {"ImagePositionPatient": [-100, -100, round(gap * k, 4)]},
        **fields,
    )


def test_no_identifier_reaches_a_model_an_image_or_a_report(raw, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    monkeypatch.setenv("PETGAN_HOME", str(tmp_path / "home"))
    for number, row in enumerate(read_cohort(raw).rows[:2]):
        patient = {"PatientID": f"{PATIENT_ID}{number}"}
        folder = tmp_path / "pacs" / f"{NAME}_{PATIENT_ID}{number}"
        tracer = {"RadiopharmaceuticalInformationSequence": dose("Florbetaben")}
        write_dicom(row.pet, folder / "pet", "PT", **patient, **tracer)
        write_dicom(row.mri, folder / "t1", "MR", SeriesDescription="MPRAGE", **patient)

    def run(task, **settings):
        return task(out=tmp_path / "made" / task.verb, **settings).run().files

    cohort = run(petgan.FindCohort, folder=tmp_path / "pacs")["cohort"]
    trained = run(petgan.TrainMri2Pet, cohort=cohort, steps=1, width=2, batch_size=1, workers=1)
    made = run(petgan.Synthesize, mri=folder / "t1", centiloid=50)
    run(petgan.Compare, real=folder / "pet", synthetic=made["pet"])
    run(petgan.Prepare, pet=folder / "pet", mri=folder / "t1")
    assert trained["preview"].exists()

    private = {"result.json", "run.json", "key.csv", "excluded.csv"}  # These hold the user's paths.
    checked = set()
    for path in filter(Path.is_file, (tmp_path / "made").rglob("*")):
        if path.name not in private and not path.name.endswith(".series.json"):
            content = path.read_bytes()
            content = gzip.decompress(content) if path.suffix == ".gz" else content
            content += str(path.relative_to(tmp_path)).encode()
            assert not [w for w in (*NAME.split("^"), PATIENT_ID) if w.encode() in content], path
            checked.add(path.suffix)
    assert checked >= {".safetensors", ".json", ".gz", ".png", ".html", ".csv", ".svg"}
    assert not [path for path in (tmp_path / "temporary").rglob("*") if path.is_file()]
