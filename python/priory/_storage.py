"""Saves and loads distributions, statistics and fits. docs/files.md describes the format."""

from __future__ import annotations

import datetime
import importlib
import json
import math
import os
import secrets
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib import format as npy

from priory import _core
from priory._distributions.base import Distribution, restore

FORMAT_VERSION = 1
MANIFEST = "priory.json"
_DTYPES = ("<f8", "<u8")
# The only classes that a file can name, with the modules that define them.
_CLASSES = {
    "SufficientStats": "statistics",
    "LinearFit": "linear",
    "GroupedFits": "grouped",
    "DrawnFit": "drawn",
    "ImputedFit": "imputed",
    "Selection": "selection",
    "SeparateFits": "separate",
}


class Storable:
    """An object that is saved and pickled as plain values and arrays, without the user's rows."""

    def _export(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> Self:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return self._restore, (self._export(),)


def _encode(value: Any, arrays: list[Any]) -> Any:
    """Turn a value into JSON, in which every object has one key that says what it is."""
    match value:
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case np.number() | np.bool_():
            return _encode(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case None | str() | int() | float():
            return value
        case list():
            return [_encode(item, arrays) for item in value]
        case tuple():
            return {"tuple": _encode(list(value), arrays)}
        case dict():
            return {"dict": _encode([list(item) for item in value.items()], arrays)}
        case datetime.datetime():
            return {"datetime": value.isoformat()}
        case datetime.date():
            return {"date": value.isoformat()}
        case Distribution():
            return {"distribution": _encode(list(value.__reduce__()[1]), arrays)}
        case Storable():
            return {"object": [type(value).__name__, _encode(value._export(), arrays)]}
    raise TypeError(
        f"{value!r}, a {type(value).__name__}, cannot be saved; "
        "use text, numbers or dates as labels"
    )


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    match tag:
        case "array":
            return _read_array(archive, f"{int(content)}.npy")
        case "float":
            return float(content)
        case "tuple":
            return tuple(_decode(content, archive))
        case "dict":
            return dict(_decode(content, archive))
        case "datetime":
            import pandas as pd

            return pd.Timestamp(str(content))
        case "date":
            return datetime.date.fromisoformat(content)
        case "distribution":
            return restore(*_decode(content, archive))
        case "object":
            name, state = content
            module = importlib.import_module(f"priory._regression.{_CLASSES[name]}")
            return getattr(module, name)._restore(_decode(state, archive))
    raise ValueError(f"unknown entry {tag!r}")


def _read_array(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        size = math.prod(shape) * 8
        if dtype.str not in _DTYPES or size != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} is not the array that it claims to be")
        _core.require_memory(size / 8, "the file's arrays")
        member.seek(0)
        array = npy.read_array(member, allow_pickle=False)
    array.flags.writeable = False
    return array


def save(value: Distribution | Storable, path: str | os.PathLike[str]) -> None:
    """Write a distribution, statistics or a fit to a file, whole or not at all.

    A fit is saved with its draws and its statistics, and without its rows. The statistics of a
    group with very few rows can still reveal them.
    """
    if not isinstance(value, Distribution | Storable):
        raise TypeError(
            "save takes a distribution, statistics or a fit and then a path, not a "
            f"{type(value).__name__}"
        )
    arrays: list[Any] = []
    manifest = {
        "format": FORMAT_VERSION,
        "priory": _core.__version__,
        "content": _encode(value, arrays),
    }
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name[:100]}.{secrets.token_hex(6)}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(MANIFEST, json.dumps(manifest, allow_nan=False))
                for index, array in enumerate(arrays):
                    with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                        npy.write_array(member, array, version=(1, 0), allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. A file holds only numbers and text, and can run no code."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members, size = archive.infolist(), os.fstat(file.fileno()).st_size
                if (
                    any(m.compress_type != zipfile.ZIP_STORED for m in members)
                    or sum(m.file_size for m in members) > size
                ):
                    raise ValueError("it declares more data than it holds")
                manifest = json.loads(archive.read(MANIFEST))
                if manifest["format"] == FORMAT_VERSION:
                    value = _decode(manifest["content"], archive)
                    if not isinstance(value, Distribution | Storable):
                        raise ValueError("it holds nothing that Priory saves")
                    return value
                is_newer = manifest["format"] > FORMAT_VERSION
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(
                f"{os.fspath(path)} is truncated, corrupt or not a Priory file ({error})"
            ) from error
    raise ValueError(
        f"{os.fspath(path)} has format version {manifest['format']}, but this Priory reads version "
        f"{FORMAT_VERSION}" + "; it is from a newer Priory, so upgrade to open it" * is_newer
    )
