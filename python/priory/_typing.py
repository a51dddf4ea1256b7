"""Names for the types that the public functions take and give."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
# A float for scalar inputs and an array otherwise. Any spares callers from narrowing the union.
Floats: TypeAlias = Any
# Quoted, so that importing Priory does not import numpy.random.
Seed: TypeAlias = "int | np.random.SeedSequence | np.random.Generator | None"
Size: TypeAlias = int | Sequence[int] | None
# A pandas, Polars or Arrow table, or a mapping from names to columns.
Table: TypeAlias = Any
