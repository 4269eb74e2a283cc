"""Simulated recordings as files."""

import io
import zipfile
from collections.abc import Sequence

from shaftwright.diagnosis.manifest import ManifestEntry, entries_frame
from shaftwright.diagnosis.specimen import Specimen
from shaftwright.files.export import csv_bytes
from shaftwright.files.recordings import Channel, Recording, recording_bytes


def specimen_entry(specimen: Specimen) -> ManifestEntry:
    return ManifestEntry(
        f"{specimen.name}.tdms",
        specimen.label,
        specimen.group,
        speed_rpm=specimen.speed_rpm,
        synthetic=specimen.synthetic,
    )


def specimens_zip(specimens: Sequence[Specimen]) -> bytes:
    """A zip with a manifest. The files are TDMS, which keeps sensors' names and units."""
    entries = [specimen_entry(each) for each in specimens]
    manifest = entries_frame(entries).drop(columns=["rate [Hz]", "channels"])
    manifest["synthetic"] = ["yes" if entry.synthetic else "no" for entry in entries]
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("manifest.csv", csv_bytes(manifest))
        for entry, each in zip(entries, specimens, strict=True):
            rows = zip(each.sensors, each.samples, each.units, strict=True)
            channels = tuple(Channel(name, row, each.rate_hz, unit) for name, row, unit in rows)
            archive.writestr(entry.file, recording_bytes(Recording(each.name, channels), ".tdms"))
    return stream.getvalue()
