"""Times Priory beside its peers, and prints the rows of a Markdown table."""

import importlib
import math
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from priory import _core

Work = Callable[[], object]
ROUNDS = 7
# A round repeats quick work until it takes this long, and slow work gets fewer rounds.
ROUND_SECONDS = 0.02
BUDGET_SECONDS = 3.0


class MissingPeerError(Exception):
    """A peer is not installed."""


@dataclass
class Row:
    """One comparison, in seconds for each unit of work."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None
    # Kernel targets are for AVX-512, and are halved without it.
    is_kernel: bool = False

    def __str__(self) -> str:
        ratio, target = self.theirs / self.ours, self.target
        if target and self.is_kernel and "avx512" not in _core.instruction_sets():
            target /= 2
        verdict = "" if target is None else f"{target:.3g}×" + " **missed**" * bool(ratio < target)
        times = map(duration, (self.ours, self.theirs))
        return f"| {' | '.join([self.work, self.peer, *times, ratio_text(ratio), verdict])} |"


@dataclass
class Case:
    """A call of the survey. For a size, `make` gives Priory's work and the peer's."""

    call: str
    peer: str
    sizes: tuple[int, ...]
    make: Callable[[int], tuple[Work, ...]]


HEADER = "| Work | Peer | Priory | Peer's time | Ratio | Target |\n|---|---|--:|--:|--:|--:|"


def ratio_text(ratio: float) -> str:
    return f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 100 else 0}f}×"


def memory(field: str) -> float:
    """Give one of Linux's figures for this process, in MB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def duration(seconds: float) -> str:
    power = min(max(math.floor(math.log10(seconds) / 3), -3), 0)
    value = seconds / 1000**power
    return (
        f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} "
        f"{('s', 'ms', 'µs', 'ns')[-power]}"
    )


def once(work: Work, repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def best(*works: Work, per: float = 1) -> list[float]:
    """Give each work's least time. They take turns, so that noise falls on all alike."""
    times = [once(work) for work in works]
    times = [
        min(t, once(work)) if t < BUDGET_SECONDS else t
        for t, work in zip(times, works, strict=True)
    ]
    for round_ in range(ROUNDS):
        for k, work in enumerate(works):
            if times[k] * (round_ + 2) < BUDGET_SECONDS:
                times[k] = min(times[k], once(work, math.ceil(ROUND_SECONDS / times[k])))
    return [seconds / per for seconds in times]


def peer(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingPeerError(f"the Python package {module.partition('.')[0]}") from None


@contextmanager
def skipping(work: str) -> Iterator[None]:
    """Say so and go on if a peer is not installed."""
    try:
        yield
    except MissingPeerError as missing:
        print(f"| {work} | skipped: {missing} is not installed | | | | |")


def run_r(
    package: str, table: np.ndarray, call: str, result: str = "0"
) -> tuple[float, np.ndarray]:
    """Time an R call on the matrix `table`, and give the matrix `result` made from its `out`."""
    script = f"""
        if (!suppressMessages(require({package}))) quit(status = 77)
        values <- readBin("in", "double", {table.size})
        table <- matrix(values, ncol = {table.shape[1]}, byrow = TRUE)
        set.seed(1)
        seconds <- system.time(invisible(capture.output(out <- {call})))[["elapsed"]]
        result <- as.matrix({result})
        writeBin(as.double(c(seconds, ncol(result), t(result))), "out")
    """
    if shutil.which("Rscript") is None:
        raise MissingPeerError("R")
    with tempfile.TemporaryDirectory() as folder:
        table.astype(float).tofile(Path(folder, "in"))
        done = subprocess.run(
            ["Rscript", "-e", script], cwd=folder, capture_output=True, text=True, check=False
        )
        if done.returncode == 77:
            raise MissingPeerError(f"R's {package}")
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, width, *_ = values = np.fromfile(Path(folder, "out"))
    return float(seconds), values[2:].reshape(-1, int(width))
