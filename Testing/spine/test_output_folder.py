import errno
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pytest

from petgan import Cancelled, PetganError, Result
from petgan.tasks.options import About
from petgan.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class Note(Task):
    verb = "note"
    text: Annotated[str, About("What to write")] = "first"
    source: Annotated[Path | None, About("An input")] = None
    ending: Annotated[Literal["done", "cancel", "full", "rival"], About("", adjustable=True)] = (
        "done"
    )

    def perform(self, out, progress):
        with (out / "note.txt").open("a") as note:
            note.write(self.text)
        if self.ending == "cancel":
            raise Cancelled
        if self.ending == "full":
            raise OSError(errno.ENOSPC, "No space left on device")
        if self.ending == "rival":
            Note(out=out, overwrite=True).run()
        return Result(files={"note": out / "note.txt"})


@dataclass(frozen=True, kw_only=True)
class Diary(Note):
    resumable = True


@pytest.fixture
def out(tmp_path):
    return tmp_path / "결과 ٣"


def test_a_result_is_stored_with_relative_paths_and_its_settings(out):
    Note(out=out, source=out.parent / "input").run()
    stored = json.loads((out / "result.json").read_text("utf-8"))
    assert (stored["format"], stored["files"]) == (1, {"note": "note.txt"})
    assert stored["settings"]["source"] == "../input"
    assert stored["versions"]["numpy"]
    assert Note.earlier_settings(out) == {
        "text": "first",
        "source": out.parent / "input",
        "ending": "done",
        "out": out,
    }


def test_a_result_is_not_replaced_unasked(out):
    Note(out=out).run()
    with pytest.raises(PetganError, match="--overwrite"):
        Note(out=out, text="second").run()
    assert Result.load(out).files["note"].read_text() == "first"


def test_overwriting_keeps_what_the_user_added(out):
    Note(out=out).run()
    (out / "mine.txt").write_text("mine")
    Note(out=out, text="second", overwrite=True).run()
    assert (out / "note.txt").read_text() == "second"
    assert (out / "mine.txt").read_text() == "mine"


def test_a_failed_overwrite_puts_the_earlier_result_back(out):
    Note(out=out).run()
    with pytest.raises(PetganError, match="No space left"):
        Note(out=out, text="second", overwrite=True, ending="full").run()
    assert Result.load(out).files["note"].read_text() == "first"


def test_overwriting_never_deletes_an_input(out):
    Note(out=out).run()
    with pytest.raises(PetganError, match="would delete the input"):
        Note(out=out, source=out / "note.txt", overwrite=True).run()
    assert (out / "result.json").exists()


def test_a_folder_of_other_files_is_left_alone(out):
    out.mkdir()
    (out / "note.txt").write_text("mine")
    with pytest.raises(PetganError, match="did not make"):
        Note(out=out, overwrite=True).run()
    assert [path.name for path in out.iterdir()] == ["note.txt"]


def test_a_failure_leaves_no_folder(out):
    with pytest.raises(Cancelled):
        Note(out=out, ending="cancel").run()
    assert not out.exists()


def test_two_jobs_cannot_share_a_folder(out):
    with pytest.raises(PetganError, match="Another job"):
        Note(out=out, ending="rival").run()


def test_a_resumable_task_carries_on_with_the_same_settings_only(out):
    with pytest.raises(Cancelled):
        Diary(out=out, ending="cancel").run()
    assert not (out / "result.json").exists()
    with pytest.raises(PetganError, match="text = first, not second"):
        Diary(out=out, text="second").run()
    assert Diary(out=out).run().files["note"].read_text() == "firstfirst"


def test_default_folders_are_numbered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = [Note().run().files["note"].parent.name for _ in range(2)]
    assert folders == ["petgan-note", "petgan-note-2"]
