"""A trained model as one file: a zip of `model.json` and `weights.safetensors`."""

import io
import json
import zipfile

from safetensors import SafetensorError
from safetensors import numpy as safetensors

from replab_core.errors import UserError
from replab_ml.methods.base import Weights

FORMAT_VERSION = 1
MAX_BYTES = 2 * 2**30
_CONFIG, _TENSORS = "model.json", "weights.safetensors"


def pack_model(method: str, weights: Weights) -> bytes:
    head = {"format": FORMAT_VERSION, "method": method, "config": weights.config}
    files = {
        _CONFIG: json.dumps(head, indent=1, sort_keys=True).encode(),
        _TENSORS: safetensors.save(weights.tensors),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(name), data)  # a fixed date: the same model, the same bytes
    return buffer.getvalue()


def unpack_model(data: bytes, shown_as: str = "This file") -> tuple[str, Weights]:
    """The method's name and its weights."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise UserError(f"{shown_as} unpacks to more than the limit of {MAX_BYTES >> 30} GB.")
            head, tensors = json.loads(archive.read(_CONFIG)), archive.read(_TENSORS)
        if head["format"] > FORMAT_VERSION:
            raise UserError(f"{shown_as} was made by a newer RepLab. Upgrade to open it.")
        return head["method"], Weights(head["config"], safetensors.load(tensors))
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, SafetensorError) as error:
        raise UserError(f"{shown_as} is not a RepLab model: {error}") from error
