"""Simulated recordings as files."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import astuple

import pandas as pd

from shaftwright.diagnosis.manifest import ORDER_HEADERS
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
            orders = astuple(each.orders) if each.orders else (None,) * len(ORDER_HEADERS)
            rows.append((file, each.label, each.group, each.speed_rpm, synthetic, *orders))
        columns = ["file", "label", "group", "speed [rpm]", "synthetic"]
        frame = pd.DataFrame(rows, columns=[*columns, *ORDER_HEADERS])
        with_orders = any(each.orders for each in specimens)
        archive.writestr("manifest.csv", csv_bytes(frame if with_orders else frame[columns]))
    return stream.getvalue()
