"""Which files of a collector's folder are new and finished. It only ever looks."""

import os
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import chain, islice
from pathlib import Path

from shaftwright.files import limits
from shaftwright.files.archive import is_wanted
from shaftwright.forecasting.trend.recording_times import counting_key

PATIENCE = 10  # times `settle_s`: the longest wait for a copy that may only have stalled
_PASSING = re.compile(
    r"^~|~$|^manifest\.|\.(part|partial|filepart|crdownload|download|te?mp|swp|bak|lock|lck"
    r"|log|json|xml|toml|model)$|\.(part|te?mp)\.\w+$"
)
_A_POLL = 200  # known files, and folders, that one poll looks at again
_LATEST = 20  # files that every poll looks at again, as a collector may overwrite one name
_COARSEST_S = 2.5  # FAT keeps times to 2 s, so a folder can change and keep its time
_RELIST_S = 60.0  # some shares never change a folder's time


@dataclass(eq=False)
class Arrival:
    name: str
    """Its path within the folder."""
    stamp: str
    written_at: float
    seen_at: float
    """Since when it has had this stamp, by the monotonic clock."""
    is_rewritten: bool

    @property
    def still_s(self) -> float:
        return time.monotonic() - self.seen_at


@dataclass
class _Listing:
    changed_ns: int | None = None
    due: float = 0.0
    names: set[str] = field(default_factory=set)


class FolderWatch:
    """A poll's work is bounded: only changed folders are listed, and old files take turns."""

    def __init__(self, folder: Path, pattern: str, taken: Mapping[str, str]) -> None:
        self.folder, self._pattern, self._taken = folder, pattern.replace("\\", "/").lower(), taken
        self._listings = {"": _Listing()}
        self._stamps: dict[str, str] = {}
        """Of the files that are there and were taken."""
        self._arrivals: dict[str, Arrival] = {}
        self._latest = deque(taken, _LATEST)
        self._file_turns: Iterator[str] = iter(())
        self._folder_turns: Iterator[str] = iter(())

    def finished(self, settle_s: float) -> list[Arrival]:
        """The files that are not yet taken, and have not changed for so long."""
        new = self._list("")
        folders, self._folder_turns = _in_turn(self._folder_turns, self._listings)
        for prefix in folders:
            if prefix and prefix in self._listings:
                new += self._list(prefix)
        files, self._file_turns = _in_turn(self._file_turns, self._stamps)
        known = (name for name in chain(self._latest, files) if name in self._stamps)
        names, now = {*new, *self._arrivals, *known}, time.monotonic()
        for name in names:
            self._look_at(name, now)
        ready = [each for each in self._arrivals.values() if now - each.seen_at >= settle_s]
        coming = [each for each in self._arrivals.values() if now - each.seen_at < settle_s]
        if not ready or not coming:
            return ready
        # Many files are copied in any order, and the older ones would count as late.
        is_mixed = any(
            min(map(age, coming)) < max(map(age, ready))
            for age in (lambda at: at.written_at, lambda at: counting_key(at.name))
        )
        return [] if is_mixed and all(at.still_s < PATIENCE * settle_s for at in ready) else ready

    def is_unchanged(self, arrival: Arrival) -> bool:
        self._look_at(arrival.name, time.monotonic())
        return self._arrivals.get(arrival.name) is arrival

    def take(self, arrival: Arrival) -> None:
        self._stamps[arrival.name] = self._arrivals.pop(arrival.name).stamp
        if arrival.name not in self._latest:
            self._latest.append(arrival.name)

    def _look_at(self, name: str, now: float) -> None:
        try:
            status = (self.folder / name).stat()
        except OSError:
            self._arrivals.pop(name, None)
            if name not in self._stamps:  # The next listing finds it again, if it is there.
                folder, slash, own = name.rpartition("/")
                self._listings.get(folder + slash, _Listing()).names.discard(own)
            return
        stamp = f"{status.st_size}:{status.st_mtime_ns}"
        if stamp == self._stamps.get(name):
            self._arrivals.pop(name, None)
        elif name not in self._arrivals or self._arrivals[name].stamp != stamp:
            is_known = name in self._stamps
            self._arrivals[name] = Arrival(name, stamp, status.st_mtime, now, is_known)

    def _list(self, prefix: str) -> list[str]:
        """The files that are new in a folder, or in its new subfolders."""
        listing, path = self._listings[prefix], self.folder / prefix
        try:
            status = path.stat()
            if status.st_mtime_ns == listing.changed_ns and time.monotonic() < listing.due:
                return []
            is_fresh = abs(time.time() - status.st_mtime) < _COARSEST_S
            with os.scandir(path) as entries:
                folders = {at.name: at.is_dir(follow_symlinks=False) for at in entries}
        except OSError as error:
            if prefix:
                return []
            raise ConnectionError(
                f"The folder {printable(self.folder.name)} cannot be opened ({error.strerror}). "
                "Check that its drive or share is connected."
            ) from None
        listing.changed_ns = status.st_mtime_ns
        listing.due = time.monotonic() + (0 if is_fresh else _RELIST_S)
        if not folders:  # A share that is not mounted looks empty, and its files come back.
            return []
        added, gone = folders.keys() - listing.names, listing.names - folders.keys()
        listing.names = set(folders)
        for name in gone:
            self._forget(prefix + name)
        new = []
        for own in added:
            name = prefix + own
            if folders[own]:
                if is_wanted((own, "file")) and name.count("/") < limits.NESTING:
                    self._listings[f"{name}/"] = _Listing()
                    new += self._list(f"{name}/")
            elif (stamp := self._taken.get(printable(name))) is not None:
                self._stamps[name] = stamp
            elif self._is_recording(name.lower(), own.lower()):
                new.append(name)
        return new

    def _is_recording(self, name: str, own: str) -> bool:
        matches = fnmatchcase(name if "/" in self._pattern else own, self._pattern)
        return matches and is_wanted((own,)) and not _PASSING.search(own)

    def _forget(self, name: str) -> None:
        self._stamps.pop(name, None)
        with suppress(KeyError):
            for own in self._listings.pop(f"{name}/").names:
                self._forget(f"{name}/{own}")


def printable(text: str) -> str:
    """A file's name may hold bytes that are no Unicode, and those cannot be stored."""
    return text.encode(errors="backslashreplace").decode()


def _in_turn(turns: Iterator[str], names: Mapping[str, object]) -> tuple[list[str], Iterator[str]]:
    """The next few names, and those that are left. After the last it starts again."""
    if len(names) <= _A_POLL:
        return list(names), iter(())
    if few := list(islice(turns, _A_POLL)):
        return few, turns
    return _in_turn(iter(list(names)), names)
