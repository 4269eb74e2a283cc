"""From a new reading to advice: `auto` beside the paper's `fine-tune`, and each way in."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import Feature, Race, Row, best_of, command_seconds
from shaftwright.alignment.advice.advice import advise
from shaftwright.alignment.advice.advisers import adviser_for
from shaftwright.alignment.advice.bolts import BoltLayout
from shaftwright.alignment.advice.design import Design, MeasurementHistory
from shaftwright.alignment.advice.export import design_table, history_table, targets_table
from shaftwright.alignment.advice.sampling import latin_hypercube
from shaftwright.alignment.session.guide import Standing
from shaftwright.alignment.session.plant import Gauges, as_measured, built_plant, engine_of
from shaftwright.alignment.session.record import Session
from shaftwright.alignment.study.study import run_study
from shaftwright.files.export import write_table
from shaftwright.mechanics.line import example_line
from shaftwright.mechanics.line.as_built import PAPER_DEVIATIONS
from shaftwright.reports.alignment_record import alignment_record
from shaftwright.reports.output import report_bytes
from shaftwright.workspace.areas import alignment
from shaftwright.workspace.store import Workspace
from tests.driving import open_page

LINE = example_line("6s60mc")


def case(scale: int) -> tuple[Design, MeasurementHistory]:
    gauges, attitudes = Gauges(LINE), latin_hypercube(2000 * scale)
    design = Design(
        gauges.usual_readings(), attitudes, gauges.read(attitudes, gauges.default_names)
    )
    random = np.random.default_rng(scale)
    heights = np.r_[np.zeros((1, 3)), random.uniform(-0.3, 0.3, (2 * scale - 1, 3))].round(2)
    plant = built_plant(LINE, design, PAPER_DEVIATIONS, np.array([0.6, 0.9, -0.4]))
    return design, MeasurementHistory(heights, as_measured(design, plant(heights), random))


def unfitted(design: Design) -> Design:
    return Design(design.readings, design.heights_mm, design.values)


def session_of(design: Design, history: MeasurementHistory) -> Session:
    layout, names = BoltLayout.of(engine_of(LINE)), [reading.name for reading in design.readings]
    session = Session(
        name="Timed", design_source=LINE.name, readings=design.readings, layout=layout
    )
    moves = np.diff(history.heights_mm, axis=0, prepend=0)
    for move, values in zip(moves, history.values, strict=True):
        if move.any():
            session = session.moved(dict(zip(layout.names, layout.bolts_mm(move), strict=True)))
        session = session.measured(dict(zip(names, values, strict=True)))
    return session


def timings(folder: Path, scale: int) -> list[float]:
    design, history = case(scale)
    arguments = []
    for name, table in (
        ("design", design_table(design)),
        ("targets", targets_table(design.readings)),
        ("history", history_table(design, history)),
    ):
        write_table(table, folder / f"{name}.csv")
        arguments += [f"--{name}", folder / f"{name}.csv"]
    session = session_of(design, history)
    project = Workspace(folder / f"workspace {scale}").create_project("Timed")
    item = alignment.start_session(project, session, design)
    page = open_page("engine_alignment", project)

    def after_a_reading() -> None:
        nonlocal item
        item = alignment.save_session(project, item, session)
        page.session_state["opened"] = {}
        page.run()

    record = alignment_record(Standing.of(session, design), project.name)
    return [
        best_of(lambda: advise(unfitted(design), history)),
        command_seconds("align", "next", *arguments, "--json"),
        best_of(after_a_reading),
        best_of(lambda: report_bytes(record, ".pdf"), repeats=2),
        best_of(lambda: run_study(LINE, 10 * scale, ["auto"], curve_plants=0), repeats=1),
    ]


def measure() -> Iterator[Row]:
    design, history = case(1)
    adviser_for(design, "from-scratch")  # imports torch outside the timing
    trained = []
    pre_training = best_of(lambda: trained.append(adviser_for(design, "fine-tune")), repeats=1)
    tuning = best_of(lambda: advise(design, history, trained[0]))
    ours = best_of(lambda: advise(unfitted(design), history))
    yield Race("From a design table to advice", ours, "fine-tune", pre_training + tuning, 10)

    size = "2,000 attitudes, 2 measurements"
    features = [
        ("Next move of the engine", "API", size),
        ("Next move of the engine", "command line", size),
        ("Next move of the engine", "page", size),
        ("Alignment record as PDF", "API", "2 measurements"),
        ("Alignment study of auto", "API", "10 plants"),
    ]
    with TemporaryDirectory() as folder:
        usual, large = (timings(Path(folder), scale) for scale in (1, 10))
    for feature, *seconds in zip(features, usual, large, strict=True):
        yield Feature(*feature, *seconds)
