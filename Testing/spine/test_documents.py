import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from petgan import PetganError, Result
from petgan.core.card import ModelCard, open_model
from petgan.core.files import atomic
from petgan.core.progress import Clock
from petgan.core.result import Chart, Series, Table
from petgan.core.tracers import TRACERS, find_tracer

numbers = st.floats(allow_nan=False, allow_infinity=False)
cells = st.one_of(st.none(), st.text(), st.integers(), numbers)


@given(st.lists(st.lists(cells, min_size=2, max_size=2)), st.lists(numbers), st.text())
def test_a_result_round_trips(tmp_path_factory, rows, ys, text):
    folder = tmp_path_factory.mktemp("result")
    result = Result(
        values={text: ys},
        tables={"table": Table(text, ["a", "b"], rows)},
        charts={"chart": Chart(text, "line", "x", "y", [Series(text, ys, ys)])},
        notes=[text],
    )
    result.save(folder)
    assert Result.load(folder) == result


def test_not_a_number_is_stored_as_null(tmp_path):
    Result(values={"score": math.nan}).save(tmp_path)
    assert json.loads((tmp_path / "result.json").read_text())["values"] == {"score": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"files": {"pet": "../secret"}}, "outside itself"),
        ({"files": {"pet": "/etc/hostname"}}, "outside itself"),
        ({"format": 99}, "Upgrade"),
        ({"tables": 3}, "damaged"),
    ],
)
def test_a_strangers_result_is_checked(tmp_path, change, message):
    Result().save(tmp_path)
    file = tmp_path / "result.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(PetganError, match=message):
        Result.load(tmp_path)


def test_a_models_weights_cannot_be_a_link_to_elsewhere(tmp_path):
    ModelCard(kind="slices", preset="modern", network={}, trained_on="real").save(tmp_path / "m")
    (tmp_path / "m" / "weights.safetensors").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(PetganError, match="outside itself"):
        _ = open_model(tmp_path / "m", "slices").weights


def test_a_model_of_another_kind_is_named(tmp_path):
    ModelCard(kind="slices", preset="modern", network={}, trained_on="real").save(tmp_path)
    with pytest.raises(PetganError, match="is a slices model"):
        open_model(tmp_path, "mri2pet")


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "file") as draft:
        draft.write_text("ne")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_time_left_follows_the_pace_since_resuming():
    clock = Clock()
    assert clock.seconds_left(0.5, now=100) is None
    assert clock.seconds_left(0.6, now=110) == pytest.approx(40)


@pytest.mark.parametrize(
    ("name", "suvr", "centiloid"),
    [("FBB", 1.5, 75.2), ("[18F]AV-45", 1.0, -7.06), ("11C-PiB", 2.076, 100), ("PiB", 1.009, 0)],
)
def test_centiloid_equations(name, suvr, centiloid):
    assert find_tracer(name).centiloid(suvr) == pytest.approx(centiloid, abs=0.01)


@given(st.sampled_from(list(TRACERS.values())), st.floats(-50, 300))
def test_suvr_inverts_centiloid(tracer, centiloid):
    assert tracer.centiloid(tracer.suvr(centiloid)) == pytest.approx(centiloid, abs=1e-9)
