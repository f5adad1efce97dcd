import csv
import gzip
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from pydicom import uid

from petgan import FindCohort, PetganError, Prepare
from petgan.cli import main
from petgan.cohorts.table import read_cohort
from petgan.imaging.reading import read_scan
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume
from scan_files import AFFINE, NAME, PATIENT_ID, dose, ramp, write_nifti, write_series


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PETGAN_HOME", str(tmp_path / "home"))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "scans"


@pytest.fixture
def find(root, tmp_path):
    def find(labels="", **settings):
        if labels:
            settings["labels"] = tmp_path / "labels.csv"
            settings["labels"].write_text(labels, encoding="utf-8")
        result = FindCohort(folder=root, out=tmp_path / "out", overwrite=True, **settings).run()
        return read_cohort(result.files["cohort"]), result

    return find


def touch(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def table(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def reasons(result):
    return dict(result.tables["excluded"].rows)


def gain(path):
    return None if path is None else read_scan(path).data[0, 0, 0]


@pytest.fixture
def pacs(root):
    """Each series is the ramp times a gain of its own."""

    def add(folder, gain, modality, day, tracer=None, **fields):
        fields["RadiopharmaceuticalInformationSequence"] = tracer and dose(tracer)
        study = uid.generate_uid(entropy_srcs=[folder, day])
        fields |= {"StudyDate": day, "StudyInstanceUID": study, "SeriesNumber": gain}
        write_series(root / folder, gain * ramp(), modality, f"S{gain}_", **fields)

    own, other = f"Zebrowski_{PATIENT_ID}", {"PatientID": "0042", "PatientName": "Oyelaran^Bisi"}
    add(own, 1, "PT", "20210304", "Florbetaben")
    add(own, 2, "PT", "20210304", "Florbetaben", CorrectedImage=["DECY"])
    add(own, 3, "CT", "20210304")
    add(own, 4, "PT", "20210320", "Fluorodeoxyglucose")
    add(f"{own}/mr", 5, "MR", "20210201", SeriesDescription="Sag 3D T1 BRAVO")
    add(own, 6, "MR", "20210301", SeriesDescription="Ax T2 FLAIR")
    add(own, 7, "MR", "20200901", SeriesDescription="MPRAGE")
    add(own, 8, "PT", "20230610", "Florbetaben")
    add("b/pet", 9, "PT", "20220101", "AV45", **other)
    add("b/psf", 10, "PT", "20220101", "AV45", SeriesDescription="PSF", **other)
    (root / "b/notes.docx").write_text("stray")
    (root / "b/cut.dcm").write_bytes(bytes(128) + b"DICM")


def test_a_pacs_tree(pacs, root, find):
    cohort, result = find()
    found = [(r.visit, r.tracer, gain(r.pet), gain(r.mri), gain(r.ct)) for r in cohort]
    assert found == [
        ("1", "florbetapir", 9, None, None),
        ("1", "florbetaben", 1, 5, 3),
        ("2", "florbetaben", 8, None, None),
    ]
    assert (cohort.rows[0].pet, cohort.rows[1].extra["mri_days"]) == (root / "b/pet", "-31")
    assert reasons(result) == {
        "not corrected for attenuation": 1,
        "not an amyloid tracer: FDG": 1,
        "not a plain T1": 1,
        "no amyloid PET goes with it": 1,
        "another PET of that visit was taken": 1,
        "damaged or unreadable": 1,
    }
    assert len(table(result.files["excluded"])) == 6
    assert gain(find(prefer="psf")[0].rows[0].pet) == 10
    assert gain(find(max_days=1000)[0].rows[2].mri) == 5
    assert len(find(tracer="FBB")[0]) == 2


def test_labels_join_on_the_real_id_and_only_the_key_keeps_it(pacs, find):
    cohort, result = find(
        "Patient ID;Who;Birth date;Scan date;Visual read;Age\n"
        f"{PATIENT_ID};Quentin Zebrowski;1950-01-01;04.03.2021;neg;71\n"
        f"{PATIENT_ID};Quentin Zebrowski;1950-01-01;13.06.2023;pos;73\n"
        "42;;;;+;60\n99;;;;-;50\n"
    )
    found = [(row.label, row.extra["Age"]) for row in cohort]
    assert found == [("positive", "60"), ("negative", "71"), ("positive", "73")]
    assert "match no scan: 1" in result.notes[0]
    key = {line["patient_id"]: line["subject"] for line in table(result.files["key"])}
    assert [key["0042"], key[PATIENT_ID]] == cohort.subjects
    for name in ("cohort.csv", "result.json"):
        text = (result.files["cohort"].parent / name).read_text()
        assert not any(word in text for word in (*NAME.split("^"), PATIENT_ID, "1950", "2021"))


def test_pseudonyms_are_stable_and_need_the_secret(pacs, root, find, tmp_path):
    cohort, result = find()
    key = shutil.copy(result.files["key"], tmp_path / "key.csv")
    write_series(root / "new", PatientID="0001", PatientName="New")
    assert find()[0].subjects[1:] == cohort.subjects
    shutil.rmtree(tmp_path / "home")
    assert not set(find()[0].subjects) & set(cohort.subjects)
    assert find(key=key)[0].subjects[1:] == cohort.subjects


def test_people_who_share_an_id_are_never_paired(root, find):
    for folder in "ab":
        write_series(root / folder / "pet", PatientID="ANONYMOUS", PatientName="Anonymous")
    write_series(root / "c", PatientID="1", PatientName="Ames^Jo")
    write_series(root / "d", modality="MR", PatientID="1", PatientName="Birch^Al")
    cohort, result = find()
    assert len(cohort.subjects) == 2
    assert reasons(result) == {"its patient ID is shared by people of different names": 2}


def test_bids(root, find):
    touch(
        root,
        [
            "sub-01/ses-1/pet/sub-01_ses-1_trc-11CPiB_pet.nii.gz",
            "sub-01/ses-1/pet/sub-01_ses-1_trc-11CPiB_rec-nacstat_pet.nii.gz",
            "sub-01/ses-1/pet/sub-01_ses-1_trc-XYZ_pet.nii.gz",
            "sub-01/ses-1/anat/sub-01_ses-1_run-1_T1w.nii.gz",
            "sub-01/ses-1/anat/sub-01_ses-1_run-2_T1w.nii.gz",
            "sub-01/ses-1/anat/sub-01_ses-1_FLAIR.nii.gz",
            "derivatives/x/sub-01/ses-1/pet/sub-01_ses-1_desc-mc_pet.nii.gz",
        ],
    )
    write_nifti(root / "sub-01/ses-2/pet/sub-01_ses-2_pet.nii", TracerName="NAV4694")
    write_nifti(root / "sub-02/ses-1/pet/sub-02_ses-1_pet.nii", TracerName="FDG")
    write_series(root / "sourcedata/01")
    cohort, result = find("participant_id\tsession_id\tlabel\nsub-01\tses-2\t1\n01\t1\t0\n")
    found = [(r.name, r.tracer, r.label, r.mri and r.mri.name) for r in cohort]
    assert found == [
        ("sub-01, visit 1", "pib", "negative", "sub-01_ses-1_run-1_T1w.nii.gz"),
        ("sub-01, visit 2", "nav4694", "positive", None),
    ]
    assert (len(reasons(result)), result.values["excluded"]) == (6, 7)
    assert "key" not in result.files


def test_bids_with_a_session_for_each_modality(root, find):
    touch(
        root, ["sub-1/ses-pet/pet/sub-1_ses-pet_pet.nii", "sub-1/ses-mr/anat/sub-1_ses-mr_T1w.nii"]
    )
    assert find()[0].rows[0].mri.name == "sub-1_ses-mr_T1w.nii"


def test_the_dallas_lifespan_brain_study(shared, root, find):
    dlbs = shared / "data/dlbs"
    touch(root, (dlbs / "files.txt").read_text().split())
    for sidecar in dlbs.glob("sub-*.json"):
        shutil.copy(sidecar, root.joinpath(*sidecar.name.split("_")[:2], "pet"))
    cohort, result = find((dlbs / "participants.tsv").read_text())
    assert [result.values[key] for key in ("scans", "subjects", "with_mri")] == [551, 295, 542]
    assert {row.tracer for row in cohort} == {"florbetapir"}
    assert all(row.mri.parents[1] == row.pet.parents[1] for row in cohort if row.mri)
    assert reasons(result)["not an amyloid tracer: flortaucipir"] == 184
    assert cohort.rows[0].extra["Sex"] == "m"


@pytest.mark.parametrize("as_dicom", [False, True])
def test_adni(root, find, as_dicom):
    scans = [
        ("002_S_0295", "AV45_Co-registered,_Averaged", "2011-06-09"),
        ("002_S_0295", "AV45_Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_Resolution", "2011-06-09"),
        ("002_S_0295", "Coreg,_Avg,_Std_Img_and_Vox_Siz,_Uniform_Resolution", "2011-06-10"),
        ("002_S_0295", "MPRAGE", "2011-06-02"),
        ("002_S_0295", "MT1__GradWarp__N3m", "2011-06-02"),
        ("011_S_4105", "FBB_Co-registered,_Averaged", "2018-01-20"),
        ("011_S_4105", "AV1451_Co-registered,_Averaged", "2018-01-21"),
        ("011_S_4105", "Accelerated_Sagittal_MPRAGE", "2015-01-01"),
    ]
    for number, (subject, description, day) in enumerate(scans, start=1):
        folder = root / "ADNI" / subject / description / f"{day}_08_23_48.0" / f"I{number}"
        kind = "PT" if "Co" in description else "MR"
        if as_dicom:
            fields = {"PatientID": subject, "SeriesDescription": description.replace("_", " ")}
            write_series(folder, number * ramp(), kind, **fields)
        else:
            name = f"ADNI_{subject}_{kind}_{description}_br_raw_2011_S1_I{number}.nii"
            write_nifti(folder / name, number * ramp())
    cohort, result = find("RID,EXAMDATE,AMYLOID_STATUS\n295,6/9/2011,0\n4105,1/20/2018,1\n")
    assert [(r.name, r.tracer, r.label, gain(r.pet), gain(r.mri)) for r in cohort] == [
        ("002_S_0295, visit 2011-06-09", "florbetapir", "negative", 2, 5),
        ("011_S_4105, visit 2018-01-20", "florbetaben", "positive", 6, None),
    ]
    assert result.values["excluded"] == 5


@pytest.mark.parametrize(
    ("pet", "mri", "visit"),
    [
        ("{}/pet.nii", "{}/t1.nii", ""),
        ("{}_PET.nii.gz", "{}_T1.nii.gz", ""),
        ("pet/{}.nii", "mri/{}.nii", ""),
        ("PET_{}.nrrd", "MPRAGE_{}.mha", ""),
        ("site/{}/nifti/AV45_static.nii", "site/{}/nifti/3_t1_mprage_sag.nii", ""),
        ("{}/visit2/pet/scan.hdr", "{}/visit2/anat/scan.nii", "visit2"),
        ("{0}/{0}_m24_AV-45.nii", "{0}/{0}_m24_MR.nii", "m24"),
        ("AD_PET_5070/nifti/{}_PiB_5070.nii", "AD_MR/nifti/{}_MR.nii", ""),
        ("{}_2021-03-04_pet.nii", "{}_2021-01-30_t1w.nii", "2021-03-04"),
        ("{}/PET_CT_brain.nii", "{}/T1.nii", ""),
        ("{}/rpet_in_T1.nii", "{}/T1.nii", ""),
    ],
)
@pytest.mark.parametrize("subjects", [("007", "008"), ("PIB01", "M02"), ("김 민", "a-b_3")])
def test_plain_folders(root, find, pet, mri, visit, subjects):
    touch(root, [name.format(subject) for subject in subjects for name in (pet, mri)])
    touch(root, [f"{subjects[0]}_t1_brain_mask.nii"])
    expected = {(s, visit, root / pet.format(s), root / mri.format(s)) for s in subjects}
    assert {(row.subject, row.visit, row.pet, row.mri) for row in find()[0]} == expected


def test_folders_of_one_kind(root, find):
    touch(root, ["a1.nii"])
    write_volume(Volume(ramp(), AFFINE), root / "a2.nii", Stamp("synthetic"))
    with pytest.raises(PetganError, match=r"(?s)no usable amyloid PET.*2 × neither its name"):
        find()
    found = [(row.subject, row.tracer, row.origin) for row in find(tracer="pib")[0]]
    assert found == [("a1", "pib", ""), ("a2", "pib", "synthetic")]
    touch(root, ["IXI012-HH-1211_T1.nii.gz"])
    (row,) = find()[0]
    assert (row.subject, row.pet, row.mri.suffix) == ("IXI012-HH-1211", None, ".gz")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("subject,label\nS1,pos\nS1,neg", "row 3: its label differs from that in row 2"),
        ("subject,label\nS1,perhaps", "row 2: the label 'perhaps'"),
        ("subject,label\nS9,pos", "No subject in the 'subject' column"),
        ("subject,date,label\nS1,01/02/2020,pos", "row 2: the date 01/02/2020 can be read two"),
        ("subject,date,label\nS1,spring,pos", "row 2: 'spring' is not a date"),
        ("subject,first,second\nS1,pos,neg", "Choose one with --label-column"),
        ("subject,date,split\nS1,2020-01-02,train\nS1,2021-01-02,test", "in two splits"),
    ],
)
def test_label_tables_that_are_refused(root, find, labels, message):
    touch(root, ["S1_20200102_pet.nii", "S1_20210102_pet.nii"])
    with pytest.raises(PetganError, match=message):
        find(labels)


def test_a_named_progression_column_of_ones_and_zeros(root, find):
    touch(root, ["S1_pet.nii", "S2_pet.nii"])
    cohort, _ = find("id,label,converted\nS1,0,1\nS2,1,0", label_column="Converted")
    assert [row.label for row in cohort] == ["progressive", "stable"]


def test_from_the_command_line(pacs, root, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (root / "loop").symlink_to(root)
    assert main(["cohort", "scans", "--out", "scans/found"]) == 0
    assert main(["cohort", "scans", "--out", "scans/found", "--overwrite"]) == 0
    pet = read_cohort("scans/found/cohort.csv").rows[1].pet
    assert main(["convert", str(pet), "--out", "one"]) == 0
    np.testing.assert_array_equal(read_scan(Path("one/image.nii.gz")).data, ramp())
    assert main(["cohort", "nowhere", "--out", "none"]) == 2
    assert "nowhere does not exist" in capsys.readouterr().err


def test_an_mri_that_names_no_contrast_is_judged_by_its_timing(root, find):
    write_series(root / "pet")
    write_series(root / "a", 2 * ramp(), "MR", SeriesDescription="Brain", EchoTime=90)
    write_series(root / "b", 3 * ramp(), "MR", SeriesDescription="T1", ContrastBolusAgent="Gd")
    write_series(root / "c", 4 * ramp(), "MR", SeriesDescription="Brain 3D", EchoTime=3)
    assert gain(find()[0].rows[0].mri) == 4


@pytest.mark.parametrize(
    "days",
    ["2020-01-02|2021-03-14", "2 Jan 2020|March 14, 2021", "43832|44269", "1/2/20|3/14/21 9:30"],
)
def test_labels_go_to_the_visit_of_their_date(root, find, days):
    subject = unicodedata.normalize("NFD", "김민")  # As macOS stores it.
    touch(root, [f"{subject}_20200102_pet.nii", f"{subject}_20210314_pet.nii"])
    early, late = days.split("|")
    cohort, _ = find(f"subject;date;label\n김민;{late};pos\n김민;{early};neg", max_days=0)
    assert [row.label for row in cohort] == ["negative", "positive"]


def test_a_dicom_pet_with_a_nifti_mri_in_the_subjects_folder(root, find):
    for number in (1, 2):
        write_series(root / f"S{number}/pet", number * ramp(), PatientID=f"ID{number}")
        write_nifti(root / f"S{number}/t1.nii", 10 * number * ramp())
    write_nifti(root / "S1/converted_pet.nii")
    write_nifti(root / "S3/t1.nii")
    assert [(gain(row.pet), gain(row.mri)) for row in find()[0]] == [(1, 10), (2, 20)]


def test_a_real_pet_from_a_pacs_is_prepared_under_its_pseudonym(shared, root, find, tmp_path):
    real = read_scan(shared / "data/pet/amyloid.nii.gz").canonical()
    peaks = real.data.max(axis=(0, 1)) + 1
    write_series(
        root / f"Zebrowski_{PATIENT_ID}",
        np.round(real.data[::-1, ::-1] / peaks * 30_000),
        PixelSpacing=[2, 2],
        RadiopharmaceuticalInformationSequence=dose("Florbetapir"),
        each=lambda k: {
            "ImagePositionPatient": [-128, -128, 400 + 2 * k],
            "RescaleSlope": f"{peaks[k] * 1e-8:.6g}",
        },
    )
    cohort = find()[1].files["cohort"]
    result = Prepare(cohort=cohort, workers=1, out=tmp_path / "prepared").run()
    (row,) = read_cohort(result.files["cohort"])
    direct = Prepare(pet=shared / "data/pet/amyloid.nii.gz", out=tmp_path / "direct").run()
    assert float(row.extra["suvr"]) == pytest.approx(direct.values["suvr"], rel=0.005)
    assert row.tracer == "florbetapir"
    for path in filter(Path.is_file, (tmp_path / "prepared").rglob("*")):
        content = path.read_bytes()
        content = str(path).encode() + (
            gzip.decompress(content) if path.suffix == ".gz" else content
        )
        assert not any(word.encode() in content for word in (*NAME.split("^"), PATIENT_ID)), path
