import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwright.errors import InputError
from shaftwright.learning.model_file import ModelCard, model_bytes, read_model

CARD = ModelCard(
    job="loads",
    method="auto",
    inputs=["V1"],
    units={"V1": "MPa"},
    training_range={"V1": (0.5, 2.0)},
    validation_errors={"mae": 2.5},
    seed=0,
)
ARRAYS = {"turned": np.arange(6.0).reshape(2, 3).T, "scalar": np.array(3), "none": np.zeros((0, 2))}


def test_a_model_reads_back_from_exactly_its_path(tmp_path):
    (tmp_path / "model").write_bytes(model_bytes(CARD, ARRAYS))
    card, arrays = read_model(tmp_path / "model", "loads")
    assert [path.name for path in tmp_path.iterdir()] == ["model"] and card == CARD
    np.testing.assert_equal(arrays, ARRAYS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps(print), "not a Shaftwright model"),
        ((2**40).to_bytes(8, "little") + b"{}", "not a Shaftwright model"),
        (model_bytes(CARD, ARRAYS)[:-1], "cut short"),
        (model_bytes(CARD, ARRAYS).replace(b"MPa", b"kPa"), "changed or damaged"),
        (model_bytes(CARD.model_copy(update={"job": "forecast"}), ARRAYS), "is for 'forecast'"),
        (model_bytes(CARD.model_copy(update={"format_version": 9}), ARRAYS), "newer"),
    ],
    ids=["pickle", "huge header", "truncated", "edited card", "other job", "newer"],
)
def test_a_wrong_file_is_refused(tmp_path, content, cause):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_model(tmp_path / "model", "loads")


@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(64, 255))
def test_no_changed_byte_goes_unnoticed(tmp_path_factory, place, flip):
    raw, path = bytearray(model_bytes(CARD, ARRAYS)), tmp_path_factory.getbasetemp() / "flipped"
    raw[int(place * len(raw))] ^= flip
    path.write_bytes(raw)
    with pytest.raises(InputError):
        read_model(path, "loads")
