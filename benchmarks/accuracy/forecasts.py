"""`auto` beside ridge and nearest neighbours on real recordings, and the alarm's false alarms."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.timing import SHARED_DATA
from shaftwright.files.recordings import Channel, Recording, read_recording
from shaftwright.forecasting.evaluation import BacktestScores, evaluate, held_out_start
from shaftwright.forecasting.methods import Training
from shaftwright.forecasting.model import ForecastModel
from shaftwright.signals.synthetic import FAULTS, BearingRig, bearing_vibration

RATES = (0.1, 0.01, 0.001)


def record(number: int) -> Recording:
    return read_recording(SHARED_DATA / "cwru_48k" / f"{number}.mat", 48_000)


def trained(recording: Recording, training: Training) -> tuple[ForecastModel, int]:
    start = held_out_start(len(recording.channel().samples), training.horizon)
    return ForecastModel.train(recording, training, samples=start), start


def tested(recording: Recording, training: Training) -> BacktestScores:
    model, start = trained(recording, training)
    step = max(64, training.horizon // 4)
    return evaluate(model.read(recording), model.backtest(recording, start, step))


def compared(recording: Recording, horizon: int) -> dict[str, float]:
    auto, ridge, neighbours = (
        tested(recording, Training(method=method, horizon=horizon))
        for method in ("auto", "ridge", "neighbours")
    )
    return {
        "auto": auto.score.mse,
        "ridge": ridge.score.mse,
        "neighbours": neighbours.score.mse,
        "below the better [%]": 100
        - 100 * auto.score.mse / min(ridge.score.mse, neighbours.score.mse),
        "in band [%]": 100 * auto.coverage,
    }


def five_records() -> pd.DataFrame:
    rows = {}
    for number in (135, 97, 109, 122, 174):
        recording = record(number)
        both = Training(further_channels=(recording.channels[1].name,))
        rows[number] = compared(recording, 256) | {
            "with fan end": tested(recording, both).score.mse
        }
    return pd.DataFrame(rows).T


def other_rates_and_lengths() -> pd.DataFrame:
    """Every ninth record at 12 kHz, none of which played a part in the design."""
    rows = []
    for path in sorted((SHARED_DATA / "cwru_12k").glob("*.wav"))[4::9]:
        recording = read_recording(path)
        for samples, horizon in ((None, 32), (None, 1024), (6000, 256)):
            channel = recording.channel()
            cut = Recording(path.name, (replace(channel, samples=channel.samples[:samples]),))
            case = {"file": path.name, "samples": len(cut.channel().samples), "horizon": horizon}
            rows.append(case | compared(cut, horizon))
    return pd.DataFrame(rows)


def false_alarms() -> pd.DataFrame:
    """The share of blocks that raise the alarm where nothing changed."""
    raised = {}
    for number in (135, 97, 109, 122, 174):
        recording = record(number)
        model, start = trained(recording, Training(method="neighbours"))
        watches = [model.watch(recording, rate) for rate in RATES]
        raised[number] = np.array([one.raised[start // one.block + 1 :] for one in watches])
    rows = {"real, last 15 %": np.hstack(list(raised.values()))}
    for seed, fault in enumerate(FAULTS):
        samples = bearing_vibration(BearingRig(), fault, seconds=105, seed=seed)[0]
        recording = Recording(fault, (Channel("Synthetic", samples, 12_000),))
        model = ForecastModel.train(recording, Training(method="neighbours"), samples=60_000)
        watches = [model.watch(recording, rate) for rate in RATES]
        rows[f"synthetic, {fault}"] = np.array([w.raised[60_000 // w.block + 1 :] for w in watches])
    columns = ["blocks", *(f"set to {rate}" for rate in RATES)]
    shares = {name: [marks.shape[1], *marks.mean(1)] for name, marks in rows.items()}
    return pd.DataFrame(shares, index=columns).T


if __name__ == "__main__":
    for study in (five_records, other_rates_and_lengths, false_alarms):
        print(study().round(4).to_string(), end="\n\n", flush=True)
