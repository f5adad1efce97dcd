"""A job Python whose tasks do their paperwork and skip their computing.

The job's process, files and output folder are real. A job works for as long as the folder
$REHEARSAL holds a file `hold`; `crash` and `refuse` make it fail.
"""

import os
import shutil
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path.cwd()))

import petgan
from petgan.cli import main
from petgan.core.result import Chart, Image, Result, Series, Table

STAGE = Path(os.environ["REHEARSAL"])


def work(progress, each_step=lambda step: None):
    for step in range(3000):
        progress.update(min(step / 500, 0.99), "Working")
        each_step(step)
        if (STAGE / "crash").exists():
            print("Segmentation fault", flush=True)
            os._exit(139)
        if not (STAGE / "hold").exists():
            return
        time.sleep(0.02)


def train(task, out, progress):
    resumed = (out / "checkpoint").exists()
    (out / "checkpoint").touch()
    preview = Path(shutil.copy(STAGE / "preview.png", out))

    def so_far(steps):
        losses = Series("generator", list(range(steps)), [1 / (1 + n) for n in range(steps)])
        chart = Chart("Losses", "line", "Step", "Loss", [losses])
        return Result({"resumed": resumed}, {"preview": preview}, charts={"losses": chart})

    try:
        work(progress, lambda step: step % 10 or progress.preview(so_far(step + 2)))
    except petgan.Cancelled:
        (out / "stopped").touch()
        raise
    result = so_far(1000)
    result.files["model"] = out
    return result


def synthesize(task, out, progress):
    (STAGE / "given").write_text(str(task.mri))
    shutil.copy(task.mri, STAGE / "given.nii")
    work(progress)
    if (STAGE / "refuse").exists():
        raise petgan.PetganError(f"{task.mri} is not a head. Check --mri.")
    pet = Path(shutil.copy(STAGE / "pet.nii.gz", out))
    return Result({"requested_centiloid": task.centiloid}, {"pet": pet}, images=[
        Image("Synthetic PET", "pet", "suvr", synthetic=True)
    ])  # fmt: skip


def compare(task, out, progress):
    shutil.copy(task.real, STAGE / "real.nii")
    kinds = {"real": "suvr", "synthetic": "suvr", "difference": "difference"}
    files = {key: Path(shutil.copy(task.synthetic, out / f"{key}.nii.gz")) for key in kinds}
    images = [Image(key, key, kind, key != "real") for key, kind in kinds.items()]
    return Result({"ssim": 0.5}, files, images=images)


def evaluate(task, out, progress):
    rows = [["negative", 4, 0.9], ["positive", 28, 0.7], ["mean", None, 0.8]]
    series = Series("positive", [4, 28], [0.9, 0.7])
    (out / "report.html").touch()
    return Result(
        files={"report": out / "report.html"},
        tables={"levels": Table("By level", ["class", "level", "1-NN"], rows)},
        charts={"levels": Chart("1-NN", "line", "Level", "Accuracy", [series])},
    )


petgan.TrainSlices.perform = train
petgan.Synthesize.perform = synthesize
petgan.Compare.perform = compare
petgan.Evaluate.perform = evaluate
sys.exit(main(sys.argv[3:]))
