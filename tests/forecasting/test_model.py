import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import lfilter

from shaftwright.errors import InputError
from shaftwright.files.recordings import read_recording
from shaftwright.forecasting.evaluation import held_out_start
from shaftwright.forecasting.methods import METHODS, Training
from shaftwright.forecasting.model import ForecastModel


@pytest.fixture(scope="module", params=[name for name in METHODS if name != "pso-informer"])
def any_model(request, recording_of, worn, tiny):
    method = METHODS[request.param]
    training = Training(
        method=request.param,
        horizon=32,
        settings=tiny if method.architecture else {},
        further_channels=["Sensor 2"] * method.reads_further_channels,
    )
    return ForecastModel.train(recording_of(*(worn + 1000)), training, samples=2_500)


def test_changing_the_future_changes_no_forecast(any_model, recording_of, worn):
    true = worn[:, :4_000] + 1000
    changed = true.copy()
    changed[:, 3_333:] = 1e6 * np.random.default_rng(0).normal(size=(2, 667))
    first, second = (any_model.backtest(recording_of(*one), 3_133, 50) for one in (true, changed))
    past = first.origins <= 3_333
    for name in ("values", "low", "high"):
        assert getattr(first, name)[past] == pytest.approx(getattr(second, name)[past], abs=1e-6)
        assert not np.allclose(getattr(first, name)[~past], getattr(second, name)[~past])


def test_forecasts_come_back_in_the_signals_unit(any_model, recording_of, worn):
    in_g = worn[:, :3_000] + 1000
    forecast = any_model.predict(recording_of(*in_g))
    assert forecast.values == pytest.approx(1000, abs=np.ptp(worn))
    metric = any_model.predict(recording_of(*(9.80665 * in_g), unit="m/s²"))
    assert metric.high / 9.80665 - 1000 == pytest.approx(forecast.high - 1000, abs=1e-4)


def test_a_saved_model_predicts_what_the_backtest_gave(any_model, recording_of, worn, tmp_path):
    any_model.save(tmp_path / "model")
    cut = ForecastModel.load(tmp_path / "model").predict(recording_of(*(worn[:, :3_100] + 1000)))
    whole = any_model.backtest(recording_of(*(worn[:, :3_300] + 1000)), 3_000, 100)
    assert cut.values[0] == pytest.approx(whole.values[1], abs=1e-5)
    assert cut.low[0] == pytest.approx(whole.low[1], abs=1e-5)


def test_training_reads_nothing_beyond_its_samples(model, recording_of, worn):
    changed = worn.copy()
    changed[:, 10_000:] *= 50
    again = ForecastModel.train(recording_of(*changed), Training(horizon=64), samples=10_000)
    assert again.to_bytes() == model.to_bytes()


def test_the_last_window_is_scored(model, recording_of, worn):
    start = 12_000 - 64 - 3 * 100
    assert model.backtest(recording_of(*worn), start, 100).origins[-1] == 12_000 - 64
    assert len(model.backtest(recording_of(*worn), start + 1, 100).origins) == 3
    spiked = worn.copy()
    spiked[0, -1] = 1e3 * model.inputs.deviations[0]
    mse = model.score(recording_of(*spiked), start, 100).score.mse
    assert mse == pytest.approx(1e6 / (4 * 64), rel=0.01)


def test_auto_reaches_an_autoregressions_best_error_and_its_band_holds(recording_of):
    signal = lfilter([1], [1, -1.8, 0.95], np.random.default_rng(1).normal(size=30_000))
    response = lfilter([1], [1, -1.8, 0.95], np.eye(1, 16)[0])
    recording = recording_of(signal)
    model = ForecastModel.train(recording, Training(horizon=16), samples=15_000)
    result = model.score(recording, 15_000, 64)
    best = np.cumsum(response**2).mean()
    assert result.score.mse * result.deviation**2 == pytest.approx(best, rel=0.15)
    assert 0.85 < result.coverage < 0.95


def test_the_papers_way_of_scoring_forgives_noise(recording_of):
    tone = np.sin(0.02 * np.arange(6_000))
    recording = recording_of(tone + 0.3 * np.random.default_rng(0).normal(size=6_000))
    model = ForecastModel.train(recording, Training(horizon=32), samples=5_000)
    result = model.score(recording, 5_000)
    assert result.score.mse == pytest.approx(0.09 / 0.59, rel=0.2)
    assert result.paper_score.mse < 0.3 * result.score.mse


def test_auto_beats_the_naive_rules_on_a_worn_bearing(model, recording_of, worn):
    result = model.score(recording_of(*worn), 10_000)
    assert result.score.mse < 0.6 * min(rule.mse for rule in result.naive.values())
    assert result.naive["Mean"].mse == pytest.approx(1, abs=0.2)


def test_the_band_follows_a_louder_recording_with_little_history(model, recording_of, worn):
    assert 0.85 < model.score(recording_of(*(20 * worn[:, 10_000:])), 200).coverage < 0.97


def test_a_channel_that_hears_first_makes_noise_predictable(recording_of):
    source = np.random.default_rng(2).normal(size=6_020)
    recording = recording_of(source[:-20], source[20:])
    training = Training(horizon=16, further_channels=["Sensor 2"])
    model = ForecastModel.train(recording, training, samples=5_000)
    assert model.score(recording, 5_000).score.mse < 0.01


def test_the_rolling_test_continues_a_tone_from_its_own_forecasts(recording_of):
    tone = 3 + np.sin(0.3 * np.arange(2_400))
    model = ForecastModel.train(recording_of(tone), Training(horizon=32), samples=2_000)
    hidden = np.where(np.arange(2_400) < 2_000, tone, 99.0)
    assert model.rolling(recording_of(hidden), 2_000, 24) == pytest.approx(tone[2_000:], abs=0.02)


def test_a_recording_that_does_not_fit_the_model_is_refused(model, recording_of, worn):
    with pytest.raises(InputError, match=r"48,000 Hz.*12,000 Hz"):
        model.predict(recording_of(*worn, rate_hz=48_000))
    with pytest.raises(InputError, match="is in mm, but the model learnt a signal in g"):
        model.predict(recording_of(*worn, unit="mm"))
    with pytest.raises(InputError, match="at least 64 samples"):
        model.predict(recording_of(worn[0, :63]))


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (np.ones(5_000), {}, "constant"),
        (np.arange(1_000.0), {}, "needs 1,536"),
        (np.arange(5_000.0), {"further_channels": ["sensor 1"]}, "named twice"),
        (np.arange(5_000.0), {"tune": True}, "has no preset, swarm"),
        (np.arange(5_000.0), {"method": "lstm", "settings": {"widht": 3}}, "Did you mean 'width'"),
        (np.arange(5_000.0), {"method": "lstm", "settings": {"window": 9_000}}, "Shorten the"),
    ],
)
def test_a_training_that_cannot_work_is_refused(recording_of, samples, options, message):
    with pytest.raises(InputError, match=message):
        ForecastModel.train(recording_of(samples), Training(**options))


@pytest.mark.parametrize("name", [name for name in METHODS if name != "pso-informer"])
def test_a_model_of_format_1_is_written_again_unchanged(test_data, name):
    path = test_data.parent / f"stored/format_1/forecast-{name}.model"
    assert ForecastModel.load(path).to_bytes() == path.read_bytes()


def test_a_preset_gives_way_to_each_setting():
    def options(method, **given):
        return Training.of({"method": method, **given}).method_options()

    assert (options("informer").width, options("LSTM").width) == (64, 128)
    assert (options("lstm").swarm_seconds, options("lstm").tune) == (None, False)
    full = options("pso-informer", preset="full", heads="4")
    assert (full.swarm_seconds, full.tune, full.heads) == (14_400, True, 4)


def test_without_torch_a_network_says_what_to_install(test_data):
    script = """
import sys
class NoTorch:
    def find_spec(self, name, path=None, target=None):
        return None if name == "torch" else PathFinder.find_spec(name, path, target)
from importlib.machinery import PathFinder
sys.meta_path[sys.meta_path.index(PathFinder)] = NoTorch()
import shaftwright as sw
sw.ForecastModel.load("forecast-auto.model")
for refused in (
    lambda: sw.ForecastModel.load("forecast-lstm.model"),
    lambda: sw.ForecastModel.train(None, method="lstm"),
):
    try:
        refused()
    except sw.InputError as error:
        print(error)
"""
    folder = test_data.parent / "stored/format_1"
    said = subprocess.check_output([sys.executable, "-c", script], cwd=folder, text=True)
    assert said.count("needs PyTorch") == said.count("[networks]") == 2


def test_auto_needs_no_torch(model, tmp_path):
    model.save(tmp_path / "model")
    script = (
        "import sys; from shaftwright.forecasting.outcome import ForecastModel;"
        "ForecastModel.load(sys.argv[1]).forecaster; sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "model"], check=True)


def test_record_135(shared_data):
    recording = read_recording(shared_data / "cwru_48k" / "135.mat", 48_000)
    start = held_out_start(len(recording.channel().samples), 256)
    result = ForecastModel.train(recording, samples=start).score(recording, start, 256)
    assert result.score.mse < 0.07
    assert 0.85 < result.coverage < 0.95
