"""Bearing loads: training, prediction, the sliders and the batched genetic search."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from streamlit.testing.v1 import AppTest
from torch import nn

from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.files.export import write_table_chunks
from shaftwright.learning.ensemble import NetworkDesign
from shaftwright.learning.genetic import Effort, design_of, score
from shaftwright.learning.population import PopulationData, initial_layers, recipe_for
from shaftwright.learning.training import fit
from shaftwright.loads.campaign import Campaign
from shaftwright.loads.methods import open_model, train
from shaftwright.loads.twin import Twin
from shaftwright.mechanics.raft import Raft
from shaftwright.workspace.areas import loads
from shaftwright.workspace.project import Item
from shaftwright.workspace.store import Workspace
from tests.driving import open_page
from tests.loads.formula_rigs import trials_of


def train_alone(
    design: NetworkDesign, genes: np.ndarray, data: PopulationData, split: int, epochs: int
) -> tuple[nn.Module, float]:
    """The peer: one plain PyTorch network with fused AdamW, on the same batches."""
    inputs, targets, trains_on = (
        torch.tensor(each, dtype=torch.float32)
        for each in (data.inputs, data.targets, data.trains_on[split])
    )
    parts: list[nn.Module] = []
    for layer in initial_layers(design, genes, inputs.shape[1], targets.shape[1]):
        linear = nn.Linear(*layer[:-1].shape)
        linear.load_state_dict(
            {"weight": torch.tensor(layer[:-1].T), "bias": torch.tensor(layer[-1])}
        )
        parts += [linear, nn.ReLU()]
    network, held = nn.Sequential(*parts[:-1]), data.stops_on[split]
    held_inputs, held_targets = inputs[held], targets[held]

    def batch_loss(batch: torch.Tensor) -> torch.Tensor:
        rows = batch[trains_on[batch] > 0]
        return nn.functional.mse_loss(network(inputs[rows]), targets[rows])

    history = fit(
        network,
        batch_loss,
        len(inputs),
        lambda: nn.functional.mse_loss(network(held_inputs), held_targets),
        recipe_for(len(inputs), epochs),
        optimiser=torch.optim.AdamW(
            network.parameters(), design.learning_rate, weight_decay=design.weight_decay, fused=True
        ),
    )
    return network, float(history.best_loss)


def _search() -> Race:
    rng, effort = np.random.default_rng(0), Effort(epochs=40)
    inputs, held = rng.normal(size=(40, 18)), np.arange(40) % 5 == np.arange(5)[:, None]
    data = PopulationData(inputs, inputs @ rng.normal(size=(18, 3)) / 4, ~held, held)
    designs = [design_of(genes) for genes in rng.random((effort.population, 6))]
    genes = rng.uniform(-1, 1, 10_000)
    together = best_of(lambda: score(designs, [genes] * len(designs), data, effort.epochs, 0))
    runs = [(design, genes, data, split, effort.epochs) for design in designs for split in range(5)]
    apart = best_of(lambda: [train_alone(*run) for run in runs], 1)
    name = "One generation of the genetic search: 20 designs on 5 folds, 40 epochs"
    return Race(name, together, "the same networks one by one in PyTorch", apart, 10)


def _our_sliders(panel: object) -> None:
    from pages.widgets.loads_sliders import show_sliders

    show_sliders(panel)


def _bare_sliders(zones: dict, springs: list, frame: object, chart: dict) -> None:
    import streamlit as st

    for load in range(3):
        st.metric(f"Load {load}", "2,000 kg")
        st.caption("90 % band")
    st.vega_lite_chart(frame, chart, width="stretch")
    for zone, members in zones.items():
        with st.container(border=True):
            st.slider(zone, -60, 60, 0, key=f"zone {zone}")
            for spring in members:
                st.slider(springs[spring], 0.0, 3.0, 1.0, 0.001)
    st.toggle("Type the pressures")
    st.button("Back to level")
    for label in ("CSV", "Excel"):
        st.download_button(label, lambda: b"", on_click="ignore")


def _slider_move(item: Item) -> Race:
    """A move reruns the sliders' fragment alone, so that is what runs here."""
    from pages.widgets.loads_sliders import panel_of
    from shaftwright.charts.raft_plan import plan_frame

    panel = panel_of(item)
    model, level = panel.model, panel.model.reference_mpa
    bare = model.layout.members, model.rig.springs, plan_frame(model, level, model.predict(level))
    times = []
    for script, arguments in ((_our_sliders, (panel,)), (_bare_sliders, (*bare, panel.chart))):
        page = AppTest.from_function(script, args=arguments, default_timeout=60).run()
        times.append(best_of(partial(_move, page, cycle((-30, 10))), 20))
    return Race("A slider move", times[0], "a bare page with the same controls", times[1], 0.5)


def _move(page: AppTest, values: Iterator[int]) -> None:
    assert not page.slider[0].set_value(next(values)).run().exception


def _features(folder: Path) -> Iterator[Row]:
    twin, times = Twin.build(Raft.example(), 1), {}
    project = Workspace(folder / "workspace").create_project("Benchmark")
    model_file = folder / "model"
    for size in (10, 1):
        tables = twin.campaign(1, 340 * size, 60 * size, 40 * size, 10_000)
        paths = tables.write(folder)
        files = dict(
            zip(
                ("simulated", "calibration", "training", "zones"),
                paths[:3] + paths[4:],
                strict=True,
            )
        )
        campaign = Campaign.read(**files)
        options = [word for role, path in files.items() for word in (f"--{role}", path)]
        command = command_seconds("loads", "train", *options, "--out", model_file)
        model, log = open_model(model_file), folder / "log.csv"
        write_table_chunks([tables.test] * size, log)
        rows = trials_of(model.rig, pd.concat([tables.test] * size))
        item = loads.save_model(project, "auto", model)
        loads.save_table(project, "test", pd.concat([tables.test] * size))
        page = open_page("bearing_loads", project)
        page.session_state["loads view"] = "Predict a table"
        times[size] = {
            ("Train a load model", "command line", "440 rows"): command,
            ("Train a load model", "API", "440 rows"): best_of(partial(train, campaign), 1),
            ("Predict loads", "API", "10,000 rows"): best_of(
                partial(model.predict, rows.pressures_mpa, rows.strains_ue), 1
            ),
            ("Predict loads", "command line", "10,000 rows"): command_seconds(
                "loads", "predict", model_file, log, "--out", folder / "out.csv"
            ),
            ("Predict loads", "page", "10,000 rows"): best_of(page.run, 1),
        }
    yield from (Feature(*key, seconds, times[10][key]) for key, seconds in times[1].items())
    yield _slider_move(item)
    searched = best_of(partial(train, campaign, "smdf-blp"), 1)
    yield Feature("Train SMDF-BLP with both searches", "API", "440 rows", searched, None)


def measure() -> Iterator[Row]:
    yield _search()
    with TemporaryDirectory() as folder:
        yield from _features(Path(folder))
