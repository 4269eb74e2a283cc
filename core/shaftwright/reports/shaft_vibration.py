"""The report of a line's torsional, whirling and axial vibration, as it is submitted to class."""

from collections.abc import Iterator

from shaftwright.charts import vibration as charts
from shaftwright.reports.document import Block, Facts, Figure, Report, Section, Signatures
from shaftwright.reports.shaft_line import input_data
from shaftwright.reports.shaft_particulars import document_name, particulars
from shaftwright.reports.torsion import torsion_sections
from shaftwright.vibration.assessment import VibrationAssessment
from shaftwright.vibration.axial import AxialVibration
from shaftwright.vibration.whirling import Whirling

_SHAPES_SHOWN = 4
_INPUTS = "Material", "Segments", "Loads", "Thrust bearing", "Vibration"
_METHOD = (
    "Torsion: a mass-elastic system, with all orders synthesised. Whirling: undamped {theory} "
    "beam elements with rotary inertia and gyroscopic moments, on the bearings that the alignment "
    "loads. Axial: rod elements on the thrust bearing's spring. The propeller is fully immersed."
)


def vibration_report(found: VibrationAssessment) -> Report:
    line = found.line
    sections = [
        Section("Result", [*_summary(found)]),
        Section("Ship and drive", [*particulars(line)]),
        *(torsion_sections(found.torsion) if found.torsion else ()),
        Section("Whirling", [*_whirling(found.whirling)] if found.whirling else []),
        Section("Axial vibration", [*_axial(found.axial)] if found.axial else []),
        Section("The line's data", [*input_data(line, _INPUTS)]),
        Section("Signatures", [Signatures(["Calculated by", "Checked by", "Surveyor"])]),
    ]
    return Report(
        title="Vibration calculation",
        subject=document_name(line),
        inputs=[line.note] if line.note else [],
        method=_METHOD.format(theory=line.theory.title()),
        synthetic=line.synthetic,
        sections=[section for section in sections if section.blocks],
    )


def _summary(found: VibrationAssessment) -> Iterator[Block]:
    yield found.conclusion
    if found.line.drive and found.parts:
        yield Figure("Speeds to avoid, in rpm", charts.speeds_chart(found))
    yield from found.tables()
    if found.missing:
        yield Facts({f"{kind}: not calculated": why for kind, why in found.missing.items()})


def _whirling(found: Whirling) -> Iterator[Block]:
    yield found.conclusion
    yield Figure("Campbell diagram. Dots mark the critical speeds.", charts.campbell_chart(found))
    yield from found.tables()
    yield (
        "A blank stiffness is rigid. The margin is common practice: Lloyd's Register (Inland "
        "Waterways, Pt 5 Ch 6 4.4.1, July 2022) may ask for a measurement within 20 % of the rated "
        "speed. The speeds to avoid lie within 10 % of a critical speed, which is no class rule."
    )
    for number, mode in enumerate(found.modes[:_SHAPES_SHOWN], 1):
        caption = f"Mode {number}: {mode.whirl} whirl at {mode.frequency_Hz:.2f} Hz"
        yield Figure(caption, charts.whirl_shape_chart(found, mode).properties(height=150))


def _axial(found: AxialVibration) -> Iterator[Block]:
    yield found.conclusion
    yield from found.tables()
    if found.sweep:
        yield Figure(
            "Amplitude at blade rate", charts.axial_response_chart(found.line, found.sweep)
        )
    yield Figure("Mode shapes", charts.axial_shape_chart(found).properties(height=180))
