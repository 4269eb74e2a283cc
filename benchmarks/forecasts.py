"""The MoSA encoder against dense fused attention, and forecasting through each door."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.files.recordings import Channel, Recording, write_recording
from shaftwright.forecasting.model import ForecastModel
from shaftwright.forecasting.networks.settings import Hyperparameters
from shaftwright.progress import silent
from shaftwright.signals.synthetic import BearingRig, bearing_vibration
from shaftwright.workspace.areas import forecasts, signals
from shaftwright.workspace.store import Workspace
from tests.driving import open_page

SAMPLES = 60_000


def encoder_steps() -> tuple[Callable[[], None], Callable[[], None]]:
    """Training steps on the paper's 768 tokens. The encoders differ only in their attention."""
    import torch

    from shaftwright.forecasting.networks.attention import DenseAttention, MixtureOfSparseAttention
    from shaftwright.forecasting.networks.layers import encoder

    design = Hyperparameters(heads=8)
    tokens = torch.randn(8, 768, design.width)

    def stepper(attention: type[DenseAttention]) -> Callable[[], None]:
        network = encoder(design, attention, distil=True)
        optimiser = torch.optim.AdamW(network.parameters(), fused=True)

        def step() -> None:
            optimiser.zero_grad()
            network(tokens).square().mean().backward()
            optimiser.step()

        return step

    return stepper(MixtureOfSparseAttention), stepper(DenseAttention)


def seconds_at(samples: int, folder: Path) -> dict[tuple[str, str], float]:
    rig = BearingRig(slip=0.001, strike_scatter=0.02)
    signal = bearing_vibration(rig, "outer race", seconds=samples / rig.rate_hz)[0]
    recording = Recording("synthetic", (Channel("Drive end", signal, rig.rate_hz, "g"),))
    file, stored, out = folder / "signal.wav", folder / "model", folder / "out.csv"
    write_recording(recording, file)
    seconds = {
        ("Train a forecast", "command line"): command_seconds(
            "forecast", "train", file, "--out", stored
        ),
        ("Forecast", "command line"): command_seconds(
            "forecast", "predict", stored, file, "--out", out
        ),
    }
    model, start = ForecastModel.load(stored), samples - 100 * 64 - 192
    project = Workspace(folder / "workspace").create_project(str(samples))
    signals.save_recording(project, "Signal", recording, synthetic=True)
    work: dict[tuple[str, str], Callable[[], object]] = {
        ("Forecast", "API"): lambda: model.predict(recording),
        ("Backtest of 100 origins", "API"): lambda: model.backtest(recording, start),
        ("Change alarm", "API"): lambda: model.watch(recording),
        ("Train, test and store a forecast", "page"): lambda: forecasts.train(
            project, silent, recording="Signal", training={}
        ),
    }
    seconds |= {name: best_of(one, 1) for name, one in work.items()}
    return seconds | {("Forecast", "page"): best_of(open_page("forecast", project).run)}


def measure() -> Iterator[Row]:
    ours, dense = (best_of(step, 5) for step in encoder_steps())
    name = "MoSA encoder, a training step on 768 tokens"
    yield Race(name, ours, "Dense encoder with fused attention", dense, 2)
    with TemporaryDirectory() as folder:
        usual, large = (seconds_at(size, Path(folder)) for size in (SAMPLES, 10 * SAMPLES))
    for (name, through), seconds in usual.items():
        yield Feature(name, through, f"{SAMPLES:,} samples", seconds, large[name, through])
