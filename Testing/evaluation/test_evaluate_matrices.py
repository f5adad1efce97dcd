import json

import numpy as np
import pytest

from petgan import Evaluate, PetganError, Result
from petgan.cli import main
from petgan.stats.distances import measure


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.fixture
def evaluate(tmp_path):
    def run(**given):
        for name, value in given.items():
            if isinstance(value, np.ndarray):
                np.save(tmp_path / name, value)
                given[name] = tmp_path / f"{name}.npy"
        return Evaluate(**given, out=tmp_path / "out").run()

    return run


def test_the_command_gives_the_metrics_of_all_rows_and_states_unequal_sizes(tmp_path, capsys):
    real, synthetic = noise(20, 1024), noise(33, 1024, seed=1)
    np.save(tmp_path / "a", real)
    np.save(tmp_path / "b", synthetic)
    flags = {"--real": "a.npy", "--synthetic": "b.npy", "--out": "out"}
    assert main(["evaluate", *(f"{flag}={tmp_path / name}" for flag, name in flags.items())]) == 0
    stored = json.loads((tmp_path / "out" / "result.json").read_text())
    for name, expected in measure(real, synthetic).items():
        assert stored["values"][name] == pytest.approx(expected)
    assert stored["files"] == {"report": "report.html"}
    assert [stored["values"][k] for k in ("distinguishable", "copying")] == [False, None]
    printed = capsys.readouterr().out
    assert "20 real and 33 synthetic" in printed
    assert "unequal" in printed
    assert "Copying was not checked" in printed


def test_identical_samples_are_a_collapse_with_a_finite_fid(evaluate):
    values = evaluate(real=noise(20, 1024), synthetic=np.ones((20, 1024), np.uint8)).values
    assert np.isfinite(values["fid"])
    assert values["collapsed"]


def test_one_point_on_both_sides_has_no_distance(evaluate):
    values = evaluate(real=np.ones((20, 8)), synthetic=np.ones((20, 8))).values
    assert (values["fid"], values["mmd"], values["distinguishable"]) == (0, 0, False)


def test_copies_are_listed_and_not_released(evaluate):
    training, synthetic = noise(30, 64, seed=1), noise(30, 64, seed=2)
    synthetic[[4, 9]] = training[[20, 2]] + 0.1 * noise(2, 64)
    result = evaluate(real=noise(30, 64), synthetic=synthetic, training=training)
    assert result.values["near_copies"] == [5, 10]
    assert {tuple(row[:2]) for row in result.tables["nearest"].rows[:2]} == {(5, 21), (10, 3)}
    assert np.array_equal(np.load(result.files["released"]), np.delete(synthetic, [4, 9], 0))


def test_copies_of_the_real_set_do_not_pass_for_a_perfect_generator(evaluate):
    result = evaluate(real=noise(12, 64), synthetic=noise(12, 64))
    assert result.values["copying"]
    assert "released" not in result.files


def test_a_fault_is_traced_to_its_level(evaluate, tmp_path):
    synthetic = noise(20, 4, 16, seed=1)
    synthetic[:, 2] += 1
    evaluate(real=noise(20, 4, 16), synthetic=synthetic, levels=(3, 1))
    rows = Result.load(tmp_path / "out").tables["levels"].rows
    assert [(level, p <= 0.01) for level, _, p, *_ in rows] == [(1, False), (3, True)]


def test_too_few_subjects_settle_nothing_and_a_limit_is_stated(evaluate):
    result = evaluate(real=noise(9, 8), synthetic=noise(4, 8, seed=1), max_subjects=4)
    assert result.values["distinguishable"] is None
    assert "Too few subjects" in result.notes[0]
    assert any("4 of 9 real" in note for note in result.notes)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"synthetic": noise(10, 9)}, "same features"),
        ({"synthetic": noise(3, 8)}, "too few rows"),
        ({"synthetic": noise(10)}, r"\[subjects, features\]"),
        ({"synthetic": np.full((10, 8), "a")}, "Give numbers"),
        ({"synthetic": np.full((10, 8), None)}, "not a whole .npy matrix"),
        ({"synthetic": np.vstack([noise(6, 8), np.full((1, 8), np.nan)])}, "Row 7 .* NaN"),
        ({"synthetic": np.zeros((100_001, 1), np.int8)}, "over the limit"),
        ({"synthetic": "absent.npy"}, "absent.npy"),
        ({"synthetic": "cohort.csv"}, "mix cohort tables"),
        ({"training": noise(10, 8)}, "both --real and --training"),
        ({"levels": (4,)}, "level 4"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(evaluate, tmp_path, given, message):
    with pytest.raises(PetganError, match=message):
        evaluate(**{"real": noise(10, 8), "synthetic": noise(10, 8, seed=1)} | given)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("length", [0, 40, 200])
def test_a_truncated_matrix_is_refused(evaluate, tmp_path, length):
    np.save(file := tmp_path / "cut.npy", noise(10, 8))
    file.write_bytes(file.read_bytes()[:length])
    with pytest.raises(PetganError, match=r"cut\.npy is not a whole"):
        evaluate(real=noise(10, 8), synthetic=file)
