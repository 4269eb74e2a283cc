"""A trained forecaster with its scales, band and change alarm: train, store, forecast."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Self

import numpy as np

from shaftwright.errors import InputError
from shaftwright.files.recordings import Recording
from shaftwright.forecasting.alarm import FALSE_ALARM_RATE, ChangeAlarm, ChangeCheck
from shaftwright.forecasting.band import ErrorBand, checkpoints, recent_error
from shaftwright.forecasting.evaluation import BacktestScores, Forecasts, Score, evaluate
from shaftwright.forecasting.forecaster import ForecastData, Forecaster, validation_start
from shaftwright.forecasting.inputs import Inputs, Signals, channels_of
from shaftwright.forecasting.journal import Journal
from shaftwright.forecasting.methods import METHODS, Training
from shaftwright.forecasting.windows import after, batches
from shaftwright.learning.arrays import NOT_STORED, Arrays, StoredAs, from_arrays
from shaftwright.learning.model_file import ModelCard
from shaftwright.learning.trained_model import TrainedModel
from shaftwright.progress import Progress, part, silent

STEP = 64
MAX_ROWS = 50_000_000

_FEWEST_SAMPLES = 256
_FEWEST_HORIZONS = 6
_MOST_TRAINING_SAMPLES = 2**20
_BATCH = 256


@dataclass(frozen=True, eq=False)
class ForecastModel(TrainedModel):
    """Forecasts a vibration signal with a 90 % band, and marks where a recording has changed.

    Make one with `train` or `load`. `card`, `training` and `inputs` say what it learnt from, and
    `forecaster`, `band` and `alarm` are its trained parts.

    Examples
    --------
    >>> np.savetxt("run.csv", np.sin(np.arange(2000) / 5))
    >>> recording = sw.read_recording("run.csv", 1000)
    >>> sw.ForecastModel.train(recording, horizon=16).predict(recording).values.shape
    (1, 16)
    """

    job = "forecast"
    training: Annotated[Training, NOT_STORED]
    inputs: Annotated[Inputs, NOT_STORED]
    forecaster: Annotated[Forecaster, StoredAs("")]
    band: ErrorBand
    alarm: ChangeAlarm

    @classmethod
    def train(
        cls,
        recording: Recording,
        training: Training | None = None,
        *,
        samples: int | None = None,
        synthetic: bool = False,
        journal: Journal | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> Self:
        """Learn from a recording. The last part of its samples validates the model.

        Parameters
        ----------
        recording
            From `read_recording`.
        training
            The `options` as one object, such as another model's `training`.
        samples
            Learn from only this many samples at the start.
        synthetic
            Mark the model as trained on synthetic data.
        journal
            Where a swarm keeps its trials, so that it can go on after an interruption.
        progress
            Called with the share done and a few words.
        options
            `method` ("auto"), `horizon` (256 samples), `channel`, `further_channels` and `seed`.
            For a network also `preset`, `tune` and each setting in the guide, such as `epochs`.

        Returns
        -------
        The model, with `predict`, `backtest`, `score`, `rolling` and `watch`.

        Examples
        --------
        >>> np.savetxt("run.csv", np.sin(np.arange(2000) / 5))
        >>> sw.ForecastModel.train(sw.read_recording("run.csv", 1000), method="ridge").horizon
        256
        """
        training = Training.of((training.model_dump() if training else {}) | options)
        horizon = training.horizon
        channels = channels_of(recording, training.channel, training.further_channels)
        end = len(channels[0].samples[:samples])
        start = max(0, end - _MOST_TRAINING_SAMPLES)
        if end < (needed := max(_FEWEST_SAMPLES, _FEWEST_HORIZONS * horizon)):
            raise InputError(
                f"{recording.name}: {end:,} samples are too few to learn a horizon of {horizon:,}, "
                f"which needs {needed:,}. Use a longer recording or a shorter horizon."
            )
        split = validation_start(end - start, horizon)
        inputs = Inputs.fit(recording, channels, slice(start, start + split))
        signals = inputs.read(recording).scaled[:, start:end]
        data = ForecastData(signals, split, training)
        kind = METHODS[training.method].implementation()
        fitted = kind.train(data, journal, part(progress, 0, 0.95))
        progress(0.95, "Calibrating the band and the change alarm")
        band = ErrorBand.fit(data.validation_origins, fitted.validation, data.validation_targets)
        errors = Score.of(data.validation_targets, fitted.validation, deviation=1)
        seen = {one.name: one.samples[start:end] for one in channels}
        card = ModelCard(
            job=cls.job,
            method=training.method,
            inputs=inputs.names,
            units=dict(zip(inputs.names, inputs.units, strict=True)),
            training_range={name: (values.min(), values.max()) for name, values in seen.items()},
            validation_errors=asdict(errors),
            seed=training.seed,
            synthetic=synthetic,
            settings={
                "training": training.model_dump(),
                "samples": end - start,
                "parameters": fitted.forecaster.parameters,
                "inputs": asdict(inputs),
                "envelope_share": band.envelope_share,
                "forecaster": fitted.forecaster.settings,
                "notes": fitted.notes,
            },
        )
        alarm = ChangeAlarm.fit(data.signal, horizon)
        return cls(card, training, inputs, fitted.forecaster, band, alarm)

    @classmethod
    def restore(cls, card: ModelCard, arrays: Arrays) -> Self:
        settings, kind = card.settings, METHODS[card.method].implementation()
        training, inputs = Training(**settings["training"]), Inputs(**settings["inputs"])
        forecaster = kind.restore(training, settings["forecaster"], arrays)
        band = ErrorBand(arrays["band"], settings["envelope_share"])
        alarm = from_arrays(ChangeAlarm, arrays, "alarm")
        return cls(card, training, inputs, forecaster, band, alarm)

    @property
    def horizon(self) -> int:
        return self.training.horizon

    def read(
        self, recording: Recording, channel: str | None = None, further: Sequence[str] = ()
    ) -> Signals:
        """The recording's signals for the methods below, by default from the trained channels."""
        return self.inputs.read(recording, channel, further)

    def predict(self, source: Recording | Signals) -> Forecasts:
        """The horizon after the last sample."""
        signals = self._signals(source)
        samples = signals.scaled.shape[1]
        if samples < self.horizon:
            raise InputError(
                f"{signals.source}: a forecast needs at least {self.horizon:,} samples, and this "
                f"has {samples:,}. Use a longer recording."
            )
        return self.forecast(signals, np.array([samples]))

    def backtest(
        self, source: Recording | Signals, start: int, step: int = STEP, progress: Progress = silent
    ) -> Forecasts:
        """Forecasts from `start`, `start + step` and so on, while a whole horizon fits."""
        signals = self._signals(source)
        self._check_start(signals, start, step)
        origins = np.arange(start, signals.scaled.shape[1] - self.horizon + 1, step)
        if len(origins) * self.horizon > MAX_ROWS:
            raise InputError(
                f"{signals.source}: this backtest has {len(origins) * self.horizon:,} rows, and "
                f"the limit is {MAX_ROWS:,}. Use a later start or a larger step."
            )
        return self.forecast(signals, origins, progress)

    def score(self, recording: Recording, start: int, step: int = STEP) -> BacktestScores:
        """The errors of `backtest`, beside those of the naive rules."""
        return evaluate(signals := self.read(recording), self.backtest(signals, start, step))

    def forecast(
        self, signals: Signals, origins: np.ndarray, progress: Progress = silent
    ) -> Forecasts:
        """Forecasts from rising `origins`, none of which lies within the first horizon."""
        checked = checkpoints(origins, self.horizon)
        every = np.union1d(origins, checked)
        made: list[np.ndarray] = []
        for batch in batches(every, _BATCH):
            progress(len(made) * _BATCH / len(every), "Forecasting")
            made.append(self.forecaster.forecast(signals.scaled, batch))
        forecasts = np.concatenate(made)
        measured = after(signals.scaled[0], checked, self.horizon)
        errors = forecasts[every.searchsorted(checked)] - measured
        values = forecasts[every.searchsorted(origins)]
        widths = self.band.half_widths(values, recent_error(checked, errors, origins, self.horizon))
        restored = map(signals.restored, (values, values - widths, values + widths))
        return Forecasts(self.training.title, origins, *restored)

    def rolling(
        self,
        source: Recording | Signals,
        start: int,
        step: int = STEP,
        length: int | None = None,
        progress: Progress = silent,
    ) -> np.ndarray:
        """The paper's rolling test: from `start` on, `step` forecast samples are fed back in."""
        signals = self._signals(source)
        self._check_start(signals, start, step)
        if len(signals.scaled) > 1 or step > self.horizon:
            raise InputError(
                "The rolling test feeds one channel's forecasts back in. Use a model without "
                f"further channels, and a step of at most its horizon, {self.horizon:,}."
            )
        fed = signals.scaled[:, : None if length is None else start + length].copy()
        fed[:, start:] = 0.0
        for origin in range(start, fed.shape[1], step):
            progress((origin - start) / (fed.shape[1] - start), "Rolling forward")
            ahead = fed[0, origin : origin + step]
            ahead[:] = self.forecaster.forecast(fed, np.array([origin]))[0, : len(ahead)]
        return signals.restored(fed[0, start:])

    def watch(
        self, source: Recording | Signals, false_alarm_rate: float = FALSE_ALARM_RATE
    ) -> ChangeCheck:
        """Where the signal leaves what the model expects. The rate is a share of the blocks."""
        signals, alarm = self._signals(source), self.alarm
        if len(signals.channel.samples) < alarm.block:
            raise InputError(
                f"{signals.source}: the alarm judges blocks of {alarm.block:,} samples, and this "
                "recording is shorter. Use a longer one."
            )
        channel = signals.channel
        return alarm.watch(channel.samples, channel.rate_hz, false_alarm_rate, *signals.scales[0])

    def _signals(self, source: Recording | Signals) -> Signals:
        return source if isinstance(source, Signals) else self.read(source)

    def _check_start(self, signals: Signals, start: int, step: int) -> None:
        samples, horizon = signals.scaled.shape[1], self.horizon
        if step < 1:
            raise InputError(f"The step is {step}. Give one of at least 1.")
        if not horizon <= start <= samples - horizon:
            cure = f"Start between {horizon:,} and {samples - horizon:,}."
            raise InputError(
                f"{signals.source}: a start at sample {start:,} of {samples:,} does not leave a "
                f"horizon of {horizon:,} on each side. "
                + (cure if samples >= 2 * horizon else "Use a longer recording.")
            )
