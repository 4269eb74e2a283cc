import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import Field
from streamlit.testing.v1 import AppTest

from shaftwright.errors import InputError
from shaftwright.learning.arrays import NOT_STORED, StoredAs, from_arrays, to_arrays
from shaftwright.learning.ensemble import NetworkEnsemble
from shaftwright.learning.methods import Method, MethodTable, Options
from shaftwright.learning.model_file import ModelCard, model_bytes, read_model
from shaftwright.learning.trained_model import TrainedModel

STORED = Path(__file__).parents[1] / "stored" / "format_1"
CARD = ModelCard(
    job="test", method="auto", inputs=[], units={}, training_range={}, validation_errors={}, seed=0
)


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: np.ndarray
    spread: np.ndarray


@dataclass(frozen=True, eq=False)
class Stack:
    kind: Annotated[str, NOT_STORED]
    disagreement: Annotated[float, StoredAs("stack.disagreement")]
    meta_learner: NetworkEnsemble


@dataclass(frozen=True, eq=False)
class Model(TrainedModel):
    job = "test"
    loads: Scaling
    stack: Annotated[Stack | None, StoredAs("")]

    @classmethod
    def restore(cls, card, arrays):
        return from_arrays(cls, arrays, card=card, kind="residual")


@pytest.mark.parametrize("method", ["smdf-blp", "fp-bp"])
def test_the_codec_reads_and_writes_the_names_of_format_1(method):
    card, stored = read_model(STORED / f"loads-{method}.model", "bearing loads")
    model = from_arrays(Model, stored, "predictor", card=card, kind="residual")
    written = to_arrays(model, "predictor")
    parts = ("predictor.loads.", "predictor.meta_learner.", "predictor.stack.disagreement")
    assert set(written) == {name for name in stored if name.startswith(parts)}
    assert all(np.array_equal(array, stored[name]) for name, array in written.items())
    assert (model.stack is None) == (method == "fp-bp")
    if model.stack:
        assert type(model.stack.disagreement) is float
        assert (model.stack.kind, len(model.stack.meta_learner.layers)) == ("residual", 4)


def test_a_network_gets_its_weights_back():
    from torch import nn

    @dataclass
    class Holder:
        layers: nn.Module

    trained = Holder(nn.Linear(3, 2))
    arrays = to_arrays(trained)
    assert set(arrays) == {"layers.weight", "layers.bias"}
    assert from_arrays(Holder, arrays, layers=nn.Linear(3, 2)).layers.bias.equal(
        trained.layers.bias
    )


def test_a_model_is_saved_and_loaded_and_an_incomplete_one_is_refused(tmp_path):
    path = tmp_path / "a.model"
    Model(CARD, Scaling(np.arange(3.0), np.ones(3)), None).save(path)
    loaded = Model.load(path)
    assert loaded.loads.centre.tolist() == [0, 1, 2]
    assert loaded.to_bytes() == path.read_bytes()
    path.write_bytes(model_bytes(CARD, {"loads.centre": np.ones(3)}))
    with pytest.raises(InputError, match=r"a\.model: this release cannot use"):
        Model.load(path)


class NetworkOptions(Options):
    search: bool = Field(default=True, title="Search")
    preset: Literal["quick", "full"] = Field(
        default="quick", title="Preset", json_schema_extra={"quick": "Quick", "full": "Full"}
    )
    epochs: int | None = Field(default=None, ge=1, le=9, title="Epochs")
    hidden: int = 3


METHODS = MethodTable(
    auto=Method("Auto", "Plain.", "learning.metrics:coverage"),
    net=Method("Net", "A network.", "learning.training", NetworkOptions, needs_torch=True),
)


def test_a_method_takes_its_own_options_and_refuses_wrong_ones():
    assert METHODS["auto"].implementation()([1], [0], [2]) == 1
    assert METHODS.checked_options("auto", {"epochs": 4}) == Options()
    assert METHODS.checked_options("net", {"epochs": "4", "preset": None}).epochs == 4
    for name, values, words in [
        ("nett", {}, "no method 'nett'"),
        ("net", {"epochs": 10}, "Options of Net: epochs"),
        ("net", {"epoch": 1}, "Did you mean 'epochs'"),
    ]:
        with pytest.raises(InputError, match=words):
            METHODS.checked_options(name, values)


def page(table):
    import streamlit as st

    from pages.widgets.methods import can_train, method_options, pick_method

    method = table[pick_method(table)]
    st.session_state["values"] = method_options(method)
    st.button("Train", disabled=not can_train(method))


def test_a_page_offers_the_options_of_the_chosen_method():
    app = AppTest.from_function(page, args=(METHODS,)).run()
    assert app.session_state["values"] == {}
    app.selectbox("method").select("net").run()
    assert app.selectbox("option preset").options == ["Quick", "Full"]
    app.number_input("option epochs").set_value(4).run()
    assert app.session_state["values"] == {"search": True, "preset": "quick", "epochs": 4}
    assert not app.button[0].disabled


def test_without_torch_a_network_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert METHODS.checked_options("auto") == Options()
    with pytest.raises(InputError, match=r"Net needs PyTorch.*\[networks\]"):
        METHODS.checked_options("net")
    app = AppTest.from_function(page, args=(METHODS,)).run()
    app.selectbox("method").select("net").run()
    assert app.button[0].disabled
    assert "needs PyTorch" in app.warning[0].value
