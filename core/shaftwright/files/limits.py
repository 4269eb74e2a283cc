"""How large an input may be, and the checks that refuse a larger one before it is read."""

import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shaftwright.errors import InputError

MEGABYTE = 1_000_000
FILE_BYTES = 2_000 * MEGABYTE
TEXT_BYTES = 5 * MEGABYTE  # line files and other text that is read whole
WHOLE_TEXT_BYTES = 500 * MEGABYTE  # a LabVIEW file, or text with a channel on each row
LINE_BYTES = 1 * MEGABYTE
WORKBOOK_BYTES = 500 * MEGABYTE  # unpacked
SHEET_CELLS = 20_000_000
COLUMNS = 5_000
SAMPLES = 250_000_000  # of all channels together
CHANNELS = 10_000
NESTING = 20


def check_file(path: Path, limit: int = FILE_BYTES) -> None:
    """Refuse a path that is missing, empty, no plain file or larger than `limit` bytes."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        raise InputError(f"{path}: no such file. Check the path.") from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: this is a folder or a device. Give the path of a file.")
    if status.st_size == 0:
        raise InputError(f"{path.name}: the file is empty. Export it again.")
    _check_bytes(path.name, "the file has", status.st_size, limit)


def first_bytes(path: Path, count: int = 128) -> bytes:
    with refusing_damage(path.name, "a file"), path.open("rb") as file:
        return file.read(count)


def check_archive(archive: zipfile.ZipFile, name: str, limit: int) -> None:
    """Refuse an archive that declares more than `limit` bytes; zipfile never unpacks past that."""
    _check_bytes(name, "the file unpacks to", sum(e.file_size for e in archive.infolist()), limit)


def check_samples(name: str, samples: int, *, single_precision: bool = False) -> None:
    if samples > (limit := 2 * SAMPLES if single_precision else SAMPLES):
        raise InputError(
            f"{name}: it holds more than the limit of {limit:,} values. "
            "Split it into shorter files."
        )


def truncated(name: str, sign: str) -> InputError:
    return InputError(f"{name}: the file is truncated. {sign} Export or copy it again.")


@contextmanager
def refusing_damage(name: str, form: str) -> Iterator[None]:
    """Report a format library's failure, of whatever type it raises, as bad input."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit, ImportError):
        raise
    except PermissionError as error:
        raise InputError(
            f"{name}: no permission to read it. Close it in other programs."
        ) from error
    except BaseException as error:  # a panic in a Rust library is no Exception
        # A library's message may hold the file's folder, which a page must not show.
        words = re.sub(r"""(?<![\w/])(?:[A-Za-z]:)?[\\/][^'"]*[\\/]""", "", str(error)).split()
        cause = " ".join(words)[:120] or type(error).__name__
        raise InputError(
            f"{name}: cannot be read as {form} ({cause}). The file is truncated, damaged or in "
            "another format. Export or copy it again."
        ) from error


def _check_bytes(name: str, phrase: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{name}: {phrase} {size / MEGABYTE:,.0f} MB, more than the limit of "
            f"{limit / MEGABYTE:,.0f} MB. Check that it is the right file, or split it."
        )
