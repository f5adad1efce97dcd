"""The main job on the embedded model: one T1, two burdens, a picture and a scene."""

from importlib.util import find_spec
from pathlib import Path

from petgan.core.card import DEMO, open_model
from petgan.core.progress import Progress
from petgan.core.result import Chart, Image, Result, Series, Table
from petgan.core.tracers import find_tracer
from petgan.imaging.atlas import load_atlas
from petgan.imaging.normalization import normalize_mri
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.suvr import measure
from petgan.imaging.volume import Volume
from petgan.imaging.writing import write_volume
from petgan.workflows.translation import Head, Synthesizer

_BURDENS = {"pet": 80.0, "pet_negative": 0.0}


def demo(mri_file: Path | None, out: Path, progress: Progress) -> Result:
    progress.update(0.0, "Aligning the MRI")
    mri = read_scan(mri_file, "mri") if mri_file else load_atlas().t1
    normalization = normalize_mri(mri)
    head = Head(mri, normalization)
    synthesizer = Synthesizer(open_model(DEMO, "mri2pet"), "auto")
    result = Result(
        files={"mri": write_volume(mri, out / "mri.nii.gz")},
        images=[Image("T1 MRI", "mri", "anatomy")],
        notes=synthesizer.notes(chosen=True),
        synthetic=True,
    )

    pets: dict[float | None, Volume] = {}
    measured = {}
    for key, centiloid in progress.part(0.2, 0.8).track(_BURDENS.items(), "Synthesizing"):
        pets[centiloid] = pet = synthesizer.draw(head, centiloid)
        path = out / f"synthetic_pet_{centiloid:g}CL.nii.gz"
        result.files[key] = synthesizer.save(pet, head, centiloid, path)
        result.images.append(Image(synthesizer.title(centiloid), key, "suvr", synthetic=True))
        overlay = resample(pet, mri.grid)
        measured[centiloid] = measure(resample(overlay, load_atlas().grid, normalization.transform))
    result.files["picture"] = synthesizer.picture(head, pets, out / "synthetic_pet.png")

    tracer, shown = find_tracer(synthesizer.model.card.tracer), _BURDENS["pet"]
    result.values = {
        "requested_centiloid": shown,
        "measured_centiloid": tracer.centiloid(measured[shown].suvr),
    }
    result.tables["burden"] = Table(
        "Burden, as chosen and as measured on the synthetic PET",
        ["chosen Centiloids", "measured SUVR", "measured Centiloids"],
        [[chosen, found.suvr, tracer.centiloid(found.suvr)] for chosen, found in measured.items()],
    )
    series = [
        Series(f"{chosen:g} CL chosen", list(found.regions), list(found.regions.values()))
        for chosen, found in measured.items()
    ]
    result.charts["regions"] = Chart("Synthetic PET by region", "bar", "Region", "SUVR", series)

    if find_spec("slicer"):
        from petgan.scene.bundle import save_bundle

        progress.update(0.8, "Saving the scene")
        result.files["scene"] = save_bundle(result, out / "demo.mrb")
    else:
        result.notes.append("A Slicer scene needs slicer-core: install PETGAN's `scene` extra.")
    return result
