"""The labels of groups of rows."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from priory._tables import Column


def group_codes(columns: Sequence[Column]) -> tuple[NDArray[np.int32], list[Any]]:
    """Number the combinations that occur, in order. Several columns give tuples as labels."""
    first, *rest = (column.compacted() for column in columns)
    codes, labels = first.values, list(first.levels or [])
    if rest:
        labels = [(label,) for label in labels]
    for column in rest:
        levels = column.levels or []
        codes, pairs = pd.factorize(codes.astype(np.int64) * len(levels) + column.values, sort=True)
        labels = [
            (*labels[pair // len(levels)], levels[pair % len(levels)]) for pair in pairs.tolist()
        ]
    return np.ascontiguousarray(codes, dtype=np.int32), labels


def _canonical(label: Any) -> str:
    if isinstance(label, tuple):
        return repr([_canonical(part) for part in label])
    if isinstance(label, float) and math.isfinite(label) and label.is_integer():
        label = int(label)
    return repr(label) if isinstance(label, str) else str(label)


def label_text(label: Any) -> str:
    """Write a label as it appears in a parameter's name."""
    if isinstance(label, tuple):
        return ":".join(map(label_text, label))
    return label if isinstance(label, str) else _canonical(label)


def child_key(key: tuple[int, int], label: Any) -> tuple[int, int]:
    """Derive a group's key from the call's key and its own label, and from nothing else."""
    digest = hashlib.blake2b(
        f"{key[0]} {key[1]} {_canonical(label)}".encode(errors="surrogatepass"), digest_size=16
    ).digest()
    return int.from_bytes(digest[:8], "little"), int.from_bytes(digest[8:], "little")


def group_rows(codes: NDArray[np.int32], count: int) -> list[NDArray[np.intp]]:
    """Give the rows of each group, in their order."""
    ends = np.cumsum(np.bincount(codes, minlength=count))
    return np.split(np.argsort(codes, kind="stable"), ends)[:count]
