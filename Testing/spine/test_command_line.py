import subprocess
import sys
import time

import pytest

import petgan
from petgan.cli import main
from petgan.jobs import Job
from petgan.tasks import TASKS


def test_help_loads_nothing_heavy():
    script = (
        "import sys, petgan.cli\n"
        "try: petgan.cli.main(['--help'])\n"
        "except SystemExit: print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "synthesize" in output
    assert not {"torch", "numpy", "SimpleITK", "matplotlib"} & set(output.split())


@pytest.mark.parametrize("verb", TASKS)
def test_every_verb_explains_each_of_its_options(verb, capsys):
    with pytest.raises(SystemExit):
        main([*verb.split(), "--help"])
    shown = capsys.readouterr().out
    for option in TASKS[verb].options():
        assert (option.name if option.about.positional else option.flag) in shown
    assert getattr(petgan, TASKS[verb].__name__).verb == verb


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("frobnicate", "invalid choice"),
        ("synthesize", "Give --mri or --cohort."),
        ("synthesize --mri a --cohort b", "not both"),
        ("synthesize --mri a --centiloid much", "--centiloid cannot be 'much'"),
        ("synthesize --mri a --centiloid nan", "finite"),
        ("synthesize --mri missing.nii", "missing.nii does not exist"),
        ("sample --count 0", "at least 1"),
        ("sample --label maybe", "one of: both, negative, positive"),
        ("sample --png-levels 37", "no level '37'"),
        ("sample --model nowhere", "no slices model"),
        ("simulate --tracer FDG", "not a known amyloid tracer"),
    ],
)
def test_bad_input_gets_status_2_and_one_line(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_doctor_reports_versions_and_devices(capsys):
    import torch

    assert main(["doctor"]) == 0
    findings = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert findings["torch"].split("+")[0] == torch.__version__.split("+")[0]
    assert "threads" in findings["cpu"]


def test_a_job_returns_the_result_of_its_task(tmp_path):
    job = Job(petgan.Simulate(count=1, out=tmp_path / "out"))
    assert job.wait().files["cohort"] == tmp_path / "out" / "cohort.csv"
    job.close()
    assert not job.folder.exists()


def test_a_failed_job_gives_the_tasks_message(tmp_path):
    job = Job(petgan.Sample(model=tmp_path, out=tmp_path / "out"))
    with pytest.raises(petgan.PetganError, match=r"^There is no slices model"):
        job.wait()
    job.close()


def test_a_cancelled_job_stops_and_leaves_nothing(tmp_path):
    job = Job(petgan.Simulate(count=1000, workers=1, out=tmp_path / "out"))
    while "Simulating" not in (status := job.poll()).message:
        assert status.state == "running"
        time.sleep(0.05)
    job.cancel()
    with pytest.raises(petgan.Cancelled):
        job.wait()
    job.close()
    assert not (tmp_path / "out").exists()
