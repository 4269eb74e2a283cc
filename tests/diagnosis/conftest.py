from dataclasses import replace

import pytest
import soundfile

from shaftwright.diagnosis.model import DiagnosisModel
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.signals.synthetic import BearingRig, bearing_vibration

RIG = BearingRig(rate_hz=8_000, resonances_hz=(1_700, 2_700))
FAULTS = ("healthy", "inner race", "outer race")


def _record(fault, speed_rpm=1_500, seconds=0.5, seed=0, **rig):
    rig = replace(RIG, speed_rpm=speed_rpm, **rig)
    samples = bearing_vibration(rig, fault, seconds=seconds, seed=seed)
    return Specimen(f"{fault} {speed_rpm} {seed}", samples, rig.rate_hz, fault, f"{speed_rpm} rpm")


@pytest.fixture(scope="session")
def record():
    return _record


@pytest.fixture(scope="session")
def bearings():
    """Three classes at three speeds."""
    speeds = (1_400, 1_500, 1_600)
    return [_record(f, s, seed=s + n) for s in speeds for n, f in enumerate(FAULTS)]


@pytest.fixture(scope="session")
def model(bearings):
    return DiagnosisModel.train(bearings)


@pytest.fixture
def manifest(tmp_path, bearings):
    """Those recordings as WAV files in a folder for each class, and their manifest."""
    folder, rows = tmp_path / "set", ["file,label,group"]
    for each in bearings:
        file = f"{each.label}/{each.name}.wav"
        (folder / each.label).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / file, each.samples.T, 8_000, subtype="FLOAT")
        rows.append(f"{file},{each.label},{each.group}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


@pytest.fixture(scope="session")
def same_diagnoses():
    """Sums in another memory layout differ in their last digits, so chances get a tolerance."""

    def check(ours, theirs):
        for one, other in zip(ours, theirs, strict=True):
            assert (one.label, one.unfamiliar) == (other.label, other.unfamiliar)
            assert one.probabilities == pytest.approx(other.probabilities, abs=1e-4)

    return check
