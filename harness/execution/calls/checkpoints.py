"""Tensors that are saved and loaded again."""

import copy
import io
import pickle
import tempfile
from typing import Any

import torch
from torch import Tensor


def reloaded(input: Tensor, medium: str, map_location: str, device: str) -> dict[str, Any]:
    """Saves a tensor and a view of it. Returns what was loaded, and where and how that lies."""
    saved = {"tensor": input, "view": input[1:] if input.dim() else input[None]}
    tag = torch.serialization.location_tag(input.untyped_storage())
    places: dict[str, Any] = {
        "saved": None,
        "host": "cpu",
        "name": device,
        "object": torch.device(device),
        "table": {tag: device if input.is_cpu else "cpu"},
        "function": lambda storage, tag: storage,
    }
    with tempfile.NamedTemporaryFile() as file:
        where: Any = io.BytesIO() if medium == "buffer" else file.name
        torch.save(saved, where, _use_new_zipfile_serialization=medium != "legacy")
        if medium == "buffer":
            where.seek(0)
        loaded = torch.load(where, places[map_location], weights_only=True, mmap=medium == "mmap")
    on_host = map_location in ("host", "function") or (map_location == "table" and not input.is_cpu)
    wanted = input.device if map_location == "saved" else torch.device("cpu" if on_host else device)
    return {
        **loaded,
        "placed": [each.device.type == wanted.type for each in loaded.values()],
        "shared": torch._C._is_alias_of(*loaded.values()),  # type: ignore[attr-defined]
    }


def duplicated(input: Tensor, by: str) -> dict[str, Any]:
    """A tensor and a view of it, through `pickle` or `copy.deepcopy`."""
    saved = {"tensor": input, "view": input[1:] if input.dim() else input[None]}
    loaded = copy.deepcopy(saved) if by == "deepcopy" else pickle.loads(pickle.dumps(saved))
    return {**loaded, "placed": [each.device == input.device for each in loaded.values()]}
