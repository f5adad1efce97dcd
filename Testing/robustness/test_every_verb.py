"""Bad scans and tables get the same answer from every verb that takes them."""

import nibabel as nib
import numpy as np
import pytest

from petgan.cli import main

SCAN_VERBS = [
    "convert {}",
    "demo --mri {}",
    "prepare --pet {}",
    "synthesize --mri {}",
    "compare --real {} --synthetic {}",
    "classify --pet {} --model {model}",
]
TABLE_VERBS = [
    *(f"train {kind} --cohort {{}}" for kind in ("mri2pet", "slices", "amyloid", "progression")),
    *(f"{verb} --cohort {{}}" for verb in ("prepare", "template", "synthesize")),
    *(f"study {kind} --cohort {{}}" for kind in ("amyloid", "progression")),
    *(f"{verb} --real {{}} --synthetic {{}}" for verb in ("compare", "evaluate", "turing deal")),
]
TABLES = {
    "row 3: the label 'maybe'": "a,a.nii,pos,train\nb,b.nii,maybe,train",
    "under two subjects": "a,a.nii,pos,train\nb,a.nii,neg,train",
    "subject 007 is in two splits": "007,a.nii,pos,train\n007,b.nii,pos,test",
}


@pytest.fixture
def refusal(tmp_path, capsys, request):
    def refuse(verb, path):
        model = request.config.rootpath / "Testing/formats/classifiers/resnet-1"
        words = [word.format(path, model=model) for word in verb.split()]
        assert main([*words, "--out", str(tmp_path / "out")]) == 2
        assert not (tmp_path / "out").exists()
        (message,) = capsys.readouterr().err.splitlines()
        return message

    return refuse


@pytest.mark.parametrize("verb", SCAN_VERBS)
@pytest.mark.parametrize("cause", ["does not exist", "truncated", "no orientation", "limit"])
def test_a_bad_scan_is_named(refusal, verb, cause, tmp_path):
    path = tmp_path / "환자 ٣.nii"
    image = nib.Nifti1Image(np.ones((40, 40, 40), "f4"), None if "orient" in cause else np.eye(4))
    content = image.to_bytes()
    if cause == "limit":
        image.header.set_data_shape((30_000, 30_000, 30_000))
        content = image.header.binaryblock + content[348:]
    if cause != "does not exist":
        path.write_bytes(content[:9000] if cause == "truncated" else content)
    message = refusal(verb, path)
    assert cause in message and path.name in message


@pytest.mark.parametrize("verb", TABLE_VERBS)
@pytest.mark.parametrize("cause", TABLES)
def test_a_bad_table_is_refused_with_its_row(refusal, verb, cause, tmp_path):
    text = f"Subject,PET,Label,Split\n{TABLES[cause]}\n".replace(",", ";")
    (tmp_path / "cohort.csv").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert cause in refusal(verb, tmp_path / "cohort.csv")
