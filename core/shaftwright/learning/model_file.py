"""A trained model as one file: safetensors arrays, with the JSON card as metadata."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError, safe_open

from shaftwright import __version__
from shaftwright.errors import InputError, validated

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 2 * 1024**3


class ModelCard(BaseModel):
    """What a model is, and what it was trained on. `settings` is the method's own."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    job: str
    method: str
    inputs: list[str]
    units: dict[str, str]
    training_range: dict[str, tuple[float, float]]
    validation_errors: dict[str, Any]
    seed: int
    synthetic: bool = False
    settings: dict[str, Any] = {}
    format_version: int = FORMAT_VERSION
    written_by: str = f"Shaftwright {__version__}"


def model_bytes(card: ModelCard, arrays: Mapping[str, np.ndarray]) -> bytes:
    # safetensors writes an array's memory as it lies, so a transposed view would be scrambled.
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = card.model_dump_json()
    # One metadata entry, since several are written in random order and equal runs would differ.
    packed[_CHECKSUM] = _checksum(text, packed)
    return safetensors.numpy.save(packed, metadata={"card": text})


def read_model(path: Path | str, job: str) -> tuple[ModelCard, dict[str, np.ndarray]]:
    """Read a model for `job`. It runs no code, and refuses a file that was altered."""
    path = Path(path)
    text, arrays = _read(path)
    if not np.array_equal(arrays.pop(_CHECKSUM, ()), _checksum(text, arrays)):
        raise InputError(
            f"{path.name}: the model was changed or damaged after training. "
            "Use an intact copy, or train it again."
        )
    card = _card(text, path.name)
    if card.job != job:
        raise InputError(
            f"{path.name}: this model is for '{card.job}', not for '{job}'. Choose another model."
        )
    return card, arrays


_CHECKSUM = "sha256"


def _checksum(card: str, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256(card.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return np.frombuffer(digest.digest(), dtype=np.uint8)


def _read(path: Path) -> tuple[str, dict[str, np.ndarray]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such model file. Check the path.")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(f"{path.name}: a model is at most 2 GiB. Choose the model file.")
    try:
        with safe_open(path, framework="numpy") as file:
            card = (file.metadata() or {})["card"]
            return card, {name: file.get_tensor(name) for name in file.offset_keys()}
    except (SafetensorError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path.name}: this is not a Shaftwright model, or it is cut short. "
            "Choose the file that training wrote."
        ) from None


def _card(text: str, source: str) -> ModelCard:
    try:
        fields = json.loads(text)
        newer = fields["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{source}: the model's card is unreadable. Train it again.") from None
    if newer:
        raise InputError(f"{source}: a newer Shaftwright wrote this model. Upgrade to read it.")
    return validated(ModelCard, fields, source)
