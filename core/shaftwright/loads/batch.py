"""Predicting every row of a table, however long."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shaftwright.files.export import write_table, write_table_chunks
from shaftwright.files.tables import Table, table_chunks
from shaftwright.files.text import counted, listed
from shaftwright.files.units import join_header
from shaftwright.loads.methods import LoadModel
from shaftwright.loads.predictions import NOT_CHECKED, Prediction
from shaftwright.results import ResultTable, State, Verdict

_FIGURES = 7


@dataclass
class BatchPrediction:
    """Counts of the rows that were predicted so far, and the warnings that they call for."""

    model: LoadModel
    rows: int = 0
    rows_outside: int = 0
    rows_with_strain: int = 0
    springs_outside: set[str] = field(default_factory=set)
    gauges_left_out: set[str] = field(default_factory=set)
    gauges_unknown: set[str] = field(default_factory=set)

    def predict(self, table: Table) -> pd.DataFrame:
        rig = self.model.rig
        trials = rig.trials(table)
        predicted = self.model.predict(trials.pressures_mpa, trials.strains_ue)
        self.rows += len(trials)
        self.rows_outside += int(predicted.outside.any(axis=1).sum())
        self.rows_with_strain += int(predicted.gauges_used.any(axis=1).sum())
        self.springs_outside.update(np.array(rig.springs)[predicted.outside.any(axis=0)].tolist())
        if self.model.validation_alone:
            ignored = (np.isfinite(trials.strains_ue) & ~predicted.gauges_used).any(axis=0)
            self.gauges_left_out.update(np.array(rig.gauges)[ignored].tolist())
            known = {table.column(name).name for name in rig.gauges if table.has(name)}
            self.gauges_unknown |= {c.name for c in table.columns if c.kind == "strain"} - known
        return prediction_frame(self.model, predicted)

    @property
    def warnings(self) -> list[str]:
        rig, found = self.model.rig, [self.model.caveat] if self.model.caveat else []
        if self.rows_outside:
            names = [name for name in rig.springs if name in self.springs_outside]
            found.append(
                f"In {self.rows_outside:,} of {self.rows:,} rows a pressure lies outside the "
                f"trained range ({listed(names)}). Their loads are extrapolated."
            )
        if names := [name for name in rig.gauges if name in self.gauges_left_out]:
            cause = (
                "they contradicted the pressures and the other gauges"
                if self.model.models_gauges
                else "this method uses strain only where all its gauges are read"
            )
            found.append(f"Some readings of {listed(names)} were left out: {cause}.")
        if self.gauges_unknown:
            names = sorted(self.gauges_unknown)
            found.append(f"The model was not trained with {listed(names)}, and ignores them.")
        return found

    @property
    def conclusion(self) -> Verdict:
        detail = f"{self.rows_with_strain:,} of them used strain."
        state: State = "caution" if self.warnings else "neutral"
        return Verdict(f"Predicted {counted(self.rows, 'row')}", state, detail, NOT_CHECKED)

    def tables(self) -> list[ResultTable]:
        return []

    def to_dict(self) -> dict[str, Any]:
        names = "rows", "rows_with_strain", "rows_outside", "warnings"
        return {name: getattr(self, name) for name in names}


def predict_file(model: LoadModel, table: Path | str, out: Path | str) -> BatchPrediction:
    """Write a row for each row of `table`. A CSV file is read and written part by part."""
    batch = BatchPrediction(model)
    frames = map(batch.predict, table_chunks(table))
    if Path(out).suffix.lower() == ".xlsx":
        write_table(pd.concat(frames), out)
    else:
        write_table_chunks(frames, out)
    return batch


def prediction_frame(model: LoadModel, predicted: Prediction) -> pd.DataFrame:
    """Each load with its band, then counts that say how far to trust the row."""
    columns: list[tuple[str, np.ndarray]] = []
    sizes = np.abs(model.validation.trials.loads).max(axis=0)
    for place, (name, unit) in enumerate(zip(model.rig.loads, model.rig.load_units, strict=True)):
        decimals = _FIGURES - int(np.ceil(np.log10(sizes[place] or 1)))
        bands = ("", predicted.loads), (" low", predicted.low), (" high", predicted.high)
        for suffix, values in bands:
            columns.append((join_header(name + suffix, unit), values[:, place].round(decimals)))
    columns.append(("Springs out of range", predicted.outside.sum(axis=1)))
    if predicted.on_stop is not None:
        columns.append(("Springs on a stop", predicted.probably_on_stop.sum(axis=1)))
    if model.rig.gauges:
        columns.append(("Gauges used", predicted.gauges_used.sum(axis=1)))
    headers, arrays = zip(*columns, strict=True)
    return pd.DataFrame(dict(enumerate(arrays))).set_axis(list(headers), axis="columns")
