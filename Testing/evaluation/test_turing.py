import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from evaluation.phantoms import slab, write_set
from petgan import PetganError, TuringDeal, TuringScore
from petgan.report.reading import Reading
from petgan.stats.turing import accuracy, cohen_kappa, fleiss_kappa

LABELS = ["negative", "positive"] * 5
OTHER = {"left": "right", "right": "left"}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Real scans are brighter, so a test can read them without the key."""
    folder = tmp_path_factory.mktemp("scans")
    real = write_set(folder / "a", [slab(n) + 0.6 for n in range(10)], LABELS, "MRN770")
    made = write_set(folder / "b", [slab(200 + n) for n in range(14)], LABELS * 2, "made")
    return {"real": real, "synthetic": made}


@pytest.fixture
def deal(tables, tmp_path):
    TuringDeal(**tables, levels=(10, 22), out=tmp_path / "deal").run()
    return tmp_path / "deal"


def brighter(reading):
    return [("left", "right")[side] for side in reading.slices.mean((2, 3)).argmax(1)]


def answer(reading, reader, sides):
    for pair, side in enumerate(sides):
        reading.record(reader, pair, side)


def score(deal, *answers):
    return TuringScore(deal=deal, answers=answers, out=deal.parent / "score").run()


@given(st.integers(1, 300), st.floats(0, 1))
def test_accuracy_matches_scipys_binomial_test(n, share):
    test = stats.binomtest(round(n * share), n)
    found = accuracy(np.arange(n) < test.k)
    assert (found.low, found.high) == pytest.approx(tuple(test.proportion_ci()), abs=1e-8)
    assert found.p == pytest.approx(test.pvalue)


def test_kappas_match_scikit_learn_and_a_worked_example():
    first, second = np.random.default_rng(0).random((2, 50)) < [[0.3], [0.6]]
    assert cohen_kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))
    # Three readers vote 3, 2, 0 and 1: they agree 2/3 of the time, and would 1/2 by chance.
    assert fleiss_kappa(np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 0, 1]])) == pytest.approx(
        1 / 3
    )
    assert cohen_kappa(np.ones(3), np.ones(3)) is None


def test_both_sides_have_one_window_and_no_slice_recurs(deal):
    reading, key = Reading.open(deal), json.loads((deal / "key.json").read_text())["pairs"]
    assert len(np.unique(reading.slices.reshape(40, -1), axis=0)) == 40
    assert len({entry["synthetic_scan"] for entry in key}) == 10
    assert {entry["real_side"] for entry in key} == {"left", "right"}
    for pair, shown, entry in zip(reading.pairs, reading.slices, key, strict=True):
        scans = np.array([slab(entry["real_scan"] - 1) + 0.6, slab(199 + entry["synthetic_scan"])])
        in_order = shown if entry["real_side"] == "left" else shown[::-1]
        assert np.abs(in_order - scans[:, pair.level - 1] * 85).max() <= 0.51
        assert LABELS[entry["real_scan"] - 1] == pair.label


def test_what_readers_get_is_the_same_whichever_side_is_real(tmp_path):
    """With equal slices on both sides, two deals can differ only by their key."""
    keys, folders = [], []
    for seed in (0, 1):
        scans = np.random.default_rng(seed).random((2, 12, 36, 95, 79), np.float32)
        scans[:, :, 21] = slab(0)[21]
        real = write_set(tmp_path / f"real{seed}", scans[0], name="MRN770")
        made = write_set(tmp_path / f"made{seed}", scans[1])
        files = (
            TuringDeal(real=real, synthetic=made, levels=22, out=tmp_path / str(seed)).run().files
        )
        keys.append([pair["real_side"] for pair in json.loads(files["key"].read_text())["pairs"]])
        folders.append({file.name: file.read_bytes() for file in files["reading"].iterdir()})
    assert keys[0] != keys[1]
    assert folders[0] == folders[1]


def test_the_same_scans_and_seed_give_the_same_reading(tables, deal, tmp_path):
    for seed in (0, 1):
        TuringDeal(**tables, levels=(10, 22), seed=seed, out=tmp_path / str(seed)).run()
        assert (Reading.open(tmp_path / str(seed)).id == Reading.open(deal).id) == (seed == 0)


def test_a_reading_resumes_for_each_reader_whatever_the_name(deal):
    answer(Reading.open(deal), "../김 <b>", ["left", "right", "left"])
    reading = Reading.open(deal / "reading")
    reading.record("../김 <b> ", 2, None)
    assert reading.readers() == ["../김 <b>"]
    assert (reading.next_pair("../김 <b>"), reading.next_pair("B")) == (2, 0)


def test_scores_of_known_readers(deal):
    reading = Reading.open(deal)
    truth = brighter(reading)
    answer(reading, "=sharp", truth)
    low = [s if p.level == 10 else OTHER[s] for s, p in zip(truth, reading.pairs, strict=True)]
    answer(reading, "low", low)
    answer(reading, "tired", [OTHER[side] for side in truth[:8]])
    result = score(deal)
    assert result.values["by_reader"] == {"=sharp": 1, "low": 0.5, "tired": 0}
    assert result.tables["agreement"].rows[0][:4] == ["=sharp", "low", 20, 0.5]
    rows = [row for row in result.tables["readers-levels"].rows if row[0] == "low"]
    assert [(row[2], row[5]) for row in rows] == [(10, 1), (22, 0)] * 2
    assert "no better than guessing" in result.notes[2]
    assert "taken for real. 12 pairs are unanswered" in result.notes[3]


def test_readers_who_agree_do_not_narrow_the_interval(deal):
    reading = Reading.open(deal)
    for reader in "ABC":
        answer(reading, reader, brighter(reading))
    values = score(deal).values
    assert (values["accuracy_low"], values["fleiss_kappa"]) == pytest.approx((0.025 ** (1 / 20), 1))


def test_answers_that_cannot_be_scored_are_refused(deal, tmp_path):
    with pytest.raises(PetganError, match="Nobody has answered"):
        score(deal)
    reading, sent = Reading.open(deal), tmp_path / "sent.json"
    reading.record("A", 0, "left")
    own = json.loads(reading.answer_files()[0].read_text())
    for change, message in [
        ({"reading": "other"}, "another reading"),
        ({"sides": ["up"] * 20}, "does not hold a reader's answers"),
        ({"sides": ["right"] * 20}, "different answers for reader 'A'"),
        ({"format": 99}, "Upgrade"),
    ]:
        sent.write_text(json.dumps(own | change))
        with pytest.raises(PetganError, match=message):
            score(deal, sent)
    with pytest.raises(PetganError, match=r"holds no key\.json"):
        score(deal / "reading")
    np.save(deal / "reading" / "slices.npy", reading.slices[:, ::-1])
    with pytest.raises(PetganError, match="damaged"):
        score(deal)


def test_a_reader_without_slicer_reads_resumes_and_is_scored(deal, page, tmp_path):
    alone, name = shutil.copy(deal / "reading" / "reading.html", tmp_path), "<img src=x> 김"
    brightness = """[...document.querySelectorAll("canvas")].map((c) =>
        c.getContext("2d").getImageData(300, 300, 1, 1).data[0] +
        c.getContext("2d").getImageData(0, 0, 1, 1).data[0] * 100)"""

    def start():
        page.goto(Path(alone).as_uri())
        page.fill("#reader", name)
        page.keyboard.press("Enter")

    def read(number, wrongly=False):
        page.wait_for_selector(f"text=pair {number} of 20")
        left, right = page.evaluate(brightness)
        page.keyboard.press("ArrowLeft" if (left > right) != wrongly else "ArrowRight")

    start()
    read(1)
    read(2, wrongly=True)
    page.keyboard.press("Backspace")
    read(2)
    start()
    assert name in page.inner_text("#place:not(:empty)")
    for number in range(3, 21):
        read(number, wrongly=number == 20)
    page.wait_for_selector("text=finished")
    with page.expect_download() as download:
        page.click("#save")
    sent = download.value.path()
    assert score(deal, sent, sent).values["by_reader"] == {name: 19 / 20}


def test_slicer_can_import_the_reading_with_numpy_alone():
    heavy = "torch", "nibabel", "matplotlib", "sklearn", "PIL", "jinja2"
    code = f"import sys, petgan.report.reading; sys.exit(bool({set(heavy)} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_reading_of_format_1_is_still_scored(tmp_path):
    stored = Path(__file__).parents[1] / "formats" / "reading-1"
    assert TuringScore(deal=stored, out=tmp_path / "out").run().values["by_reader"] == {"A": 0.5}
