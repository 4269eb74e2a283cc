"""Simulated recordings as files."""

import io
import zipfile
from collections.abc import Sequence

import pandas as pd

from shaftwright.diagnosis.specimen import Specimen
from shaftwright.files.export import csv_bytes
from shaftwright.files.recordings import Channel, Recording, recording_bytes


def specimens_zip(specimens: Sequence[Specimen]) -> bytes:
    """A zip with a manifest. The files are TDMS, which keeps sensors' names and units."""
    stream, rows = io.BytesIO(), []
    with zipfile.ZipFile(stream, "w") as archive:
        for each in specimens:
            named = zip(each.sensors, each.samples, each.units, strict=True)
            channels = tuple(Channel(name, row, each.rate_hz, unit) for name, row, unit in named)
            file, synthetic = f"{each.name}.tdms", "yes" if each.synthetic else "no"
            archive.writestr(file, recording_bytes(Recording(each.name, channels), ".tdms"))
            rows.append((file, each.label, each.group, each.speed_rpm, synthetic))
        columns = ["file", "label", "group", "speed [rpm]", "synthetic"]
        archive.writestr("manifest.csv", csv_bytes(pd.DataFrame(rows, columns=columns)))
    return stream.getvalue()
