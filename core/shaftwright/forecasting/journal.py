"""Where a swarm keeps its finished trials, so that an interrupted search can go on."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from shaftwright.files.atomic import write_atomically


class Journal(Protocol):
    def read(self) -> dict[str, Any]:
        """What was last written, or an empty dict."""

    def write(self, entry: dict[str, Any]) -> None: ...


@dataclass(frozen=True)
class FileJournal:
    path: Path

    def read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def write(self, entry: dict[str, Any]) -> None:
        write_atomically(self.path, json.dumps(entry).encode(), update=True)
