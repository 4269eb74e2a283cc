"""A folder into which a data collector drops one bearing's recordings."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary, WeakSet

from shaftwright.errors import InputError, validated
from shaftwright.feeds.bearing_report import BearingReport, CheckFinding
from shaftwright.feeds.recording_alarms import AlarmMemory
from shaftwright.feeds.recording_checks import Measurement, checks_of, steady_rpm
from shaftwright.feeds.recording_clock import Clock, Timing
from shaftwright.feeds.recording_files import PATIENCE, Arrival, FolderWatch, printable
from shaftwright.feeds.recording_settings import RecordingsSettings
from shaftwright.feeds.recording_trends import TrendStore
from shaftwright.feeds.recording_wear import Entry, Wear
from shaftwright.files.channels import Recording, refuse_constant
from shaftwright.files.recordings import read_recording
from shaftwright.files.text import quoted
from shaftwright.forecasting.trend.history import TrendHistory
from shaftwright.forecasting.trend.recording_times import counting_key
from shaftwright.results import Verdict
from shaftwright.signals.defects import vibration_of
from shaftwright.signals.speed import shaft_speed


class RecordingFolder:
    """`taken` gives the stamp of each file whose report is stored, and `state` is the last's."""

    def __init__(
        self,
        settings: RecordingsSettings,
        folder_of_feed_file: Path,
        trends: TrendStore,
        taken: Mapping[str, str],
        state: Mapping[str, object],
    ) -> None:
        self.settings, folder = settings, folder_of_feed_file / settings.folder
        try:
            # A share that has served before may only be late to start.
            if not taken and not folder.is_dir():
                raise InputError(f"There is no folder {folder}. Create it, or correct the path.")
            self._memory = validated(AlarmMemory, dict(state), "The stored state")
            self._clock = Clock(settings, self._memory.anchor)
            self._wear = Wear(settings, trends, self._clock, self._memory.before_h)
            self._rpm, self._checks = steady_rpm(settings), checks_of(settings, folder_of_feed_file)
        except (InputError, OSError) as error:
            raise InputError(f"The recordings of {quoted(settings.bearing)}: {error}") from None
        self._trends, self._memory.before_h = trends, self._wear.before_h
        self._watch = FolderWatch(folder, settings.pattern, taken)
        self._timings = WeakKeyDictionary[Arrival, Timing]()
        self._unreadable = WeakSet[Arrival]()
        self.checks = ("recording", "wear", "limit", *self._checks)

    def poll(self) -> Iterator[BearingReport]:
        """A report for each new finished recording, oldest first.

        Raises `ConnectionError` while the folder is gone.
        """
        files = self._oldest_first(self._watch.finished(self.settings.settle_s))
        for file in files:
            # A copy may only have stalled, unless the collector has gone on to a later file.
            can_wait = file is files[-1] and file.still_s < PATIENCE * self.settings.settle_s
            if can_wait and file in self._unreadable:
                continue
            read = self._read(file)
            if not self._watch.is_unchanged(file):
                continue
            if can_wait and isinstance(read, Exception):
                self._unreadable.add(file)
                continue
            report = self._report(file, read)
            self._watch.take(file)
            yield report

    def _oldest_first(self, files: list[Arrival]) -> list[Arrival]:
        files.sort(key=lambda file: (file.written_at, counting_key(file.name)))
        for file in files:
            if file not in self._timings:
                timing = self._clock.timing(self._watch.folder, file.name, file.written_at)
                self._timings[file] = timing
        if len(files) < 2:
            return files
        like = self._wear.history()
        return sorted(files, key=lambda file: self._wear.order(like, self._timings[file]))

    def _read(self, file: Arrival) -> Recording | Exception:
        settings, path = self.settings, self._watch.folder / file.name
        try:
            return read_recording(
                path, settings.rate, first_row=settings.first_row, columns=settings.columns
            )
        except Exception as error:  # No file may stop the feed.
            return error

    def _report(self, file: Arrival, read: Recording | Exception) -> BearingReport:
        like, timing, name = self._wear.history(), self._timings[file], printable(file.name)
        memory, findings = self._memory.model_copy(deep=True), {}
        given = read if isinstance(read, Exception) else self._measurement(read, like)
        if isinstance(given, Exception):
            entry, problems = self._wear.timed(like, timing), [_words(given, name)]
        else:
            entry = self._wear.enter(like, file, timing, given.vibration, given.rpm)
            problems = [_words(entry.problem, name)] if entry.problem else []
            if not (entry.is_late or entry.is_standstill):
                findings = self._judged(given, entry, memory, problems)
        memory.anchor = timing.anchor or memory.anchor
        if problems:
            memory.refused, detail = name, " ".join(dict.fromkeys(problems))
            headline = "Not fully checked" if findings else "Unusable recording"
            findings["recording"] = CheckFinding(Verdict(headline, "bad", detail), True)
        elif not entry.is_late:
            assert isinstance(given, Measurement)
            memory.refused, memory.late_since = "", None
            findings["recording"] = CheckFinding(_as_read(name, given, entry), False)
        elif late := memory.of_late(name, entry.time):
            findings["recording"] = late
        self._memory = memory
        findings = {
            check: replace(at, verdict=replace(at.verdict, detail=printable(at.verdict.detail)))
            for check, at in findings.items()
        }
        bearing, state = self.settings.bearing, memory.model_dump(mode="json")
        return BearingReport(
            bearing, name, file.stamp, entry.time, file.written_at, findings, state
        )

    def _measurement(self, read: Recording, like: TrendHistory | None) -> Measurement | InputError:
        settings, how, rpm = self.settings, self._wear.measuring(like), self._rpm
        try:
            speed = read.channel(settings.speed) if settings.speed else None
            vibration = vibration_of(read, how.channel, speed)
            if speed:
                try:
                    rpm = shaft_speed(speed, settings.pulses).mean_rpm
                except InputError:  # The trend tells a standstill from a dead tacho.
                    rpm = 0.0
            if rpm != 0:
                refuse_constant(vibration)
        except InputError as error:
            return error
        return Measurement(read, vibration, rpm, how.calibration)

    def _judged(
        self, given: Measurement, entry: Entry, memory: AlarmMemory, problems: list[str]
    ) -> dict[str, CheckFinding]:
        """A check that fails adds to `problems`, and leaves its alarm as it is."""
        found = {}
        if trend := entry.trend:
            is_alarm = any(each.in_alarm or each.state == "bad" for each in trend.each)
            found["wear"] = CheckFinding(trend.conclusion, is_alarm)
            # Wear may stand for months, and must not hide the day on which a limit is passed.
            passed = next((at.verdict for at in trend.each if at.passed_at is not None), None)
            words = "Not reached" if any(at.limit for at in trend.each) else "None is set"
            found["limit"] = CheckFinding(passed or Verdict(words), passed is not None)
        for check, judge in self._checks.items():
            try:
                found[check] = judge(given)
            except Exception as error:  # One check must not hide the others.
                problems.append(_words(error, printable(given.recording.name)))
                found[check] = CheckFinding(Verdict("Not checked", "caution", problems[-1]), None)
        found = memory.after_renewal(found, self._trends.renewed_h(self.settings.bearing))
        # What the trend refused may be a standstill or another machine's, so it clears nothing.
        counts = entry.trend is not None and entry.time != memory.judged
        memory.judged = entry.time
        clear_after = self.settings.clear_after
        return {key: memory.steadied(key, at, clear_after, counts) for key, at in found.items()}


def _as_read(name: str, given: Measurement, entry: Entry) -> Verdict:
    if entry.is_standstill:
        return Verdict("Standstill", "neutral", f"{name} was not judged, and changes no alarm.")
    flaws = [at for at in given.recording.warnings if at.startswith(quoted(given.vibration.name))]
    said = f"{name}: {given.vibration.duration_s:.3g} s at {given.vibration.rate_hz:,.10g} Hz."
    return Verdict("Read", "caution" if flaws else "good", " ".join([said, *flaws]))


def _words(error: Exception, name: str) -> str:
    """With the file's name, and with the feed file's key in place of a command's option."""
    if not isinstance(error, InputError):
        return f"{name}: it could not be checked ({error!r:.200}). Check the file."
    said = str(error) if Path(name).name in printable(str(error)) else f"{name}: {error}"
    key = error.option.removeprefix("--").replace("-", "_")
    return said + f" The feed file's key is {key}." * (key in RecordingsSettings.model_fields)
