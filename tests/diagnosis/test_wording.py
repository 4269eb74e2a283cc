import pytest

from shaftwright.charts.diagnosis import chances_chart
from shaftwright.diagnosis.batch import Diagnoses
from shaftwright.diagnosis.findings import Diagnosis
from shaftwright.diagnosis.wording import per_cent


def test_only_the_whole_reads_100_per_cent():
    assert [per_cent(share) for share in (0.5, 0.996, 1)] == ["50 %", "99 %", "100 %"]
    assert per_cent(0.9996, 1) == "99.9 %"


def test_no_chart_or_table_claims_certainty():
    chart = chances_chart({"worn": 1.0, "sound": 0.0}, "Probability")
    assert list(chart.data["words"]) == ["over 99 %", "0 %"]
    found = [Diagnosis("a.wav", "worn", chance, False, {}) for chance in (0.5, 0.99999)]
    assert list(Diagnoses(found).tables()[0].frame["Confidence [%]"]) == pytest.approx([50, 99.9])


def test_a_set_is_judged_by_its_worst_recording():
    rows = [("a.wav", "Healthy", False), ("b.wav", "healthy", True), ("c.wav", "worn", False)]
    found = [Diagnosis(file, label, 0.9, unfamiliar, {}) for file, label, unfamiliar in rows]
    verdicts = [Diagnoses(found[:count]).conclusion for count in (1, 2, 3)]
    assert [(each.headline, each.state) for each in verdicts] == [
        ("Healthy", "good"),
        ("Unfamiliar recording", "caution"),
        ("Worn", "caution"),
    ]
    assert verdicts[2].detail == "Of 3 recordings: 1 'worn', 1 unfamiliar, 1 'Healthy'."
    assert list(Diagnoses(found).tables()[0].frame["Recording"]) == ["c.wav", "b.wav", "a.wav"]
