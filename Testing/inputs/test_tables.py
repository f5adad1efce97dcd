import csv
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from petgan import PetganError
from petgan.cohorts import sheets
from petgan.cohorts.table import read_cohort, write_cohort, write_table
from petgan.core.cohort import Cohort, Row
from petgan.core.result import Table
from petgan.imaging.reading import read_scan
from scan_files import ramp

CLEAN = "subject,pet,label,age\n007,a.nii,positive,71.5\n뇌 ٣,my scans/b.nii,negative,\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "cohort.csv").write_bytes(text.encode(encoding))
        return read_cohort(tmp_path / "cohort.csv")

    return read


@pytest.fixture
def expected(tmp_path):
    return Cohort(
        (
            Row("007", pet=tmp_path / "a.nii", label="positive", extra={"age": "71.5"}),
            Row("뇌 ٣", pet=tmp_path / "my scans/b.nii", label="negative", extra={"age": ""}),
        )
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("71.5", "71,5"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
        "Amyloid study, 2021\nSubject\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("subject,pet,label", "Subject ID,PET,LABEL").replace("positive", "POS"),
        CLEAN.replace(",", " ,\u00a0 "),
        CLEAN.replace("a.nii", ' "a.nii" ').replace("/", "\\"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + "Total,2,1,71.5\n* Age at the scan\n",
        CLEAN.replace("positive", "ｐｏｓ"),
        CLEAN.replace("\n뇌", "\nsubject,pet,label,age\n뇌"),
    ],
)
def test_every_spelling_of_a_table_is_the_same_cohort(read, expected, text):
    assert read(text) == expected


def test_a_workbook_is_the_same_cohort(tmp_path, expected):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet("Scans")
    for row in (["Cohort"], [], ["Subject", "PET", "Label", "age"], [7, "a.nii", 1, 71.5]):
        page.append(row)
    page.append([" 뇌 ٣", "my scans/b.nii", False])
    page["A4"].number_format = "000"
    page["H90"].number_format = "0.0"
    book.save(tmp_path / "A.XLSX")
    assert read_cohort(tmp_path / "A.XLSX") == expected
    page["D4"] = "=1+1"
    book.save(tmp_path / "a.xlsx")
    assert read_cohort(tmp_path / "a.xlsx").rows[0].extra == {"age": "=1+1"}


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ("pos|Positive|1|+|Aβ+|A+|amyloid-positive|1.0|TRUE", ["positive"] * 9),
        ("neg|NEGATIVE|0|-|−|Aβ-|+", ["negative"] * 6 + ["positive"]),
        ("pMCI|sMCI|1|0|stable MCI", ["progressive", "stable", "progressive", "stable", "stable"]),
        ("n/a|NA||?|#N/A", [""] * 5),
    ],
)
def test_labels(read, cells, labels):
    rows = "".join(f"s{n},{cell}\n" for n, cell in enumerate(cells.split("|")))
    assert [row.label for row in read("subject,label\n" + rows)] == labels


def test_other_words_become_canonical(read):
    (row,) = read("participant_id,Session,tracer,split,origin\nNA,n/a,[18F]AV-45,Val,REAL")
    assert row == Row("NA", tracer="florbetapir", split="validation", origin="real")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nsubject,label\n\na,pos\nb,maybe", "row 5: the label 'maybe' is not known"),
        ("subject,label\na,pos\nb,pMCI", "row 2: 'pos' is an amyloid label in a column of prog"),
        ("subject,label\na,negative\nb,-", "row 3: the label '-' could mean negative or unknown"),
        ("subject,pet\na,x.nii\na,./x.nii", "x.nii is listed twice for subject a"),
        ("subject,pet\na,x.nii\nb,y/../x.nii", "x.nii is listed under two subjects, b here and a"),
        ("subject,pet,mri\na,x.nii,m.nii\nb,y.nii,m.nii", "m.nii is listed under two subjects"),
        ("subject,pet,mri\na,x.nii,x.nii", "x.nii is listed twice"),
        ("subject,visit,split\nS1,1,train\ns1,2,test", "subject s1 is in two splits"),
        ("subject,visit,pet\na,1,x.nii\na,1,y.nii", "subject a, visit 1 is listed twice"),
        ("subject,split\na,holdout", "row 2: the split 'holdout'"),
        ("subject,tracer\na,FDG", "row 2: 'fdg' is not a known amyloid tracer"),
        ("subject,pet\n,x.nii", "row 2: the subject is empty"),
        ("subject,pet\na,my, scan.nii", "row 2: it has more cells"),
        ('subject,note\na,ok\nb,"5 mm\nc,ok', "row 3: a quotation mark is not closed"),
        ("subject,pet,PET\na,x,y", "two columns named 'pet'"),
        ("name,pet\na,x.nii", "no 'subject' column"),
        ("subject,pet\n", "lists no scans"),
        ("", "no 'subject' column"),
        ("subject,petgan_format\na,2", "Upgrade PETGAN"),
    ],
)
def test_what_is_refused(read, text, message):
    with pytest.raises(PetganError, match=message):
        read(text)


def test_another_encoding_is_refused(read):
    with pytest.raises(PetganError, match="CSV UTF-8"):
        read("subject\nMüller", "cp1252")


def test_one_mri_may_serve_several_pets_and_unnamed_visits_are_numbered(read):
    cohort = read(
        "subject,pet,mri,origin\na,1.nii,m.nii,\na,2.nii,m.nii,\nfake,3.nii,m.nii,synthetic"
    )
    assert [row.visit for row in cohort] == ["1", "2", ""]


def test_limits(read, tmp_path, monkeypatch):
    with zipfile.ZipFile(
        tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as bomb:
        bomb.writestr("xl/sharedStrings.xml", bytes(sheets.MAX_BYTES + 1))
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(sheets.MAX_BYTES + 1)
    (tmp_path / "broken.xlsx").write_text(CLEAN, encoding="utf-8")
    for name, message in {
        "bomb.xlsx": "64 MB",
        "huge.csv": "64 MB",
        "broken.xlsx": "damaged",
    }.items():
        with pytest.raises(PetganError, match=message):
            read_cohort(tmp_path / name)
    with pytest.raises(PetganError, match="1,000 columns"):
        read("subject" + ",x" * 1000)
    monkeypatch.setattr(sheets, "MAX_ROWS", 1)
    with pytest.raises(PetganError, match="limit of 1 rows"):
        read(CLEAN)


TEXT = st.text("=+-@'\",;\t\n <script>1.e뇌", max_size=8).map(str.strip)


@given(st.lists(TEXT, min_size=1, max_size=8))
def test_text_survives_and_is_never_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("text") / "cohort.csv"
    rows = (Row(f"{text}s{n}", extra={"=note": text}) for n, text in enumerate([*texts, "'=1"]))
    cohort = Cohort(tuple(rows))
    assert read_cohort(write_cohort(cohort, path)) == cohort
    with path.open(encoding="utf-8", newline="") as stream:
        for cell in (cell for line in csv.reader(stream) for cell in line):
            if cell.startswith(("=", "+", "-", "@")):
                float(cell)


def test_numbers_stay_numbers_in_a_written_table(tmp_path):
    table = Table("", ["a", "b"], [[-1.5, "=cmd()"], ["-2e-3", None], ["@x", "<script>"]])
    lines = write_table(table, tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["a,b", "-1.5,'=cmd()", "-2e-3,", "'@x,<script>"]


def test_paths_survive_a_move_and_a_rewrite(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/a.nii").symlink_to(tmp_path / "store/SHA256.nii")
    row = Row("a", pet=tmp_path / "old/a.nii", extra={"warp_file": str(tmp_path / "old/w.h5")})
    write_cohort(Cohort((row,)), tmp_path / "old/out/cohort.csv")
    (tmp_path / "old").rename(tmp_path / "new")
    copy = write_cohort(read_cohort(tmp_path / "new/out/cohort.csv"), tmp_path / "copy.csv")
    assert copy.read_text().splitlines()[1] == "a,new/a.nii,new/w.h5,1"


def test_a_stored_cohort_of_format_1_opens():
    folder = Path(__file__).resolve().parents[1] / "formats/cohort-1"
    first, second = read_cohort(folder / "cohort.csv")
    assert (first.name, first.label, second.origin) == ("007, visit 1", "positive", "synthetic")
    assert first.extra == {"note": "=1+1", "warp_file": str(folder / "scans/warp.h5")}
    np.testing.assert_array_equal(read_scan(first.pet).data, ramp((3, 3, 2)))
