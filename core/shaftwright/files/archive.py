"""Many recordings in one zip."""

import os
import re
import shutil
import zipfile
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from shaftwright.errors import InputError
from shaftwright.files import limits
from shaftwright.files.text import code_page, decode, quoted

Upload = tuple[str, IO[bytes]]

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 4_000 * limits.MEGABYTE
_UTF8_FLAG = 0x800
_DOS_PAGES = {
    "cp1250": "cp852",
    "cp1251": "cp866",
    "cp1252": "cp850",
    "cp1253": "cp737",
    "cp1254": "cp857",
}
_BOX_DRAWING = re.compile("[\u2550-\u259f]")
_NOT_RECORDINGS = {".md", ".pdf", ".docx", ".png", ".jpg", ".jpeg", ".db", ".ini", ".tdms_index"}


def lay_out(uploads: Iterable[Upload], folder: Path, encoding: str | None = None) -> None:
    """Write uploaded files and the contents of uploaded zips under `folder`."""
    uploads = list(uploads)
    for name, content in uploads:
        if not name.lower().endswith(".zip"):
            place(content, name, folder)
            continue
        # Several zips get a folder each, which labels their files.
        own = folder / Path(name).stem if len(uploads) > 1 else folder
        unpack(content, name, own, encoding=encoding)
        if sum(path.stat().st_size for path in folder.rglob("*")) > MAX_UNPACKED_BYTES:
            raise InputError("Together the zips unpack to over 4,000 MB. Upload fewer.")


def unpack(
    source: Path | IO[bytes],
    name: str,
    folder: Path,
    only: Collection[str] | None = None,
    encoding: str | None = None,
) -> None:
    """Write the zip's files under `folder`, as plain files: never a link, never outside it."""
    with limits.refusing_damage(name, "a zip"), zipfile.ZipFile(source) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if len(members) > 2 * MAX_FILES:
            raise InputError(f"{name}: it holds over {MAX_FILES:,} files. Split it.")
        limits.check_archive(archive, name, MAX_UNPACKED_BYTES)
        for member in members:
            written = _name_as_written(member, name, encoding)
            if only is None or written in only:
                with archive.open(member) as content:
                    place(content, written, folder)


def _name_as_written(member: zipfile.ZipInfo, archive: str, encoding: str | None) -> str:
    """Many programs write UTF-8 or their code page without saying so. zipfile assumes cp437."""
    if member.flag_bits & _UTF8_FLAG or member.filename.isascii():
        return member.filename
    # Windows writes names in its DOS code page, which in East Asia is also its usual one.
    page = code_page(encoding, western="cp850")
    name = decode(member.orig_filename.encode("cp437"), archive, _DOS_PAGES.get(page, page))
    if _BOX_DRAWING.search(name):
        raise InputError(
            f"{archive}: the name {quoted(name)} is garbled. Choose the encoding of the computer "
            "that made the zip.",
            option="--encoding",
        )
    return name


def place(content: IO[bytes], name: str, folder: Path) -> None:
    """Write one file under `folder`, by a name that a user gave."""
    steps = PurePosixPath(name.replace("\\", "/")).parts
    target = folder.joinpath(*steps)
    if len(steps) > limits.NESTING or not target.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"{quoted(name)} lies outside its folder, or over {limits.NESTING} folders deep. "
            "Pack the recordings again."
        )
    if not is_wanted(steps):
        return
    if target.exists():
        raise InputError(f"Two files are named {quoted(name)}. Rename one, or use folders.")
    with limits.refusing_damage(quoted(name), "a file"):
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as written:
            shutil.copyfileobj(content, written)


def pack(folder: Path, files: Collection[str], path: Path) -> None:
    """Uncompressed, since noise does not shrink and one file can then be opened at once."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(files):
            archive.write(folder / name, name)


def files_in(folder: Path) -> list[str]:
    """The files under `folder`, without those that systems and people leave beside recordings."""
    paths = (Path(root, name) for root, _, names in os.walk(folder) for name in names)
    relative = (path.relative_to(folder) for path in paths)
    files = list(islice((path for path in relative if is_wanted(path.parts)), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"There are over {MAX_FILES:,} files. Split them.")
    return sorted(path.as_posix() for path in files)


def is_wanted(steps: tuple[str, ...]) -> bool:
    name = PurePosixPath(steps[-1].casefold())
    hidden = any(step.startswith((".", "__MACOSX", "~$")) for step in steps)
    return not (hidden or name.suffix in _NOT_RECORDINGS or name.stem in ("readme", "license"))
