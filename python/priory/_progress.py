"""The progress bar that long work shows on a terminal or in a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from priory import _core

_wanted = ContextVar("progress", default=True)


class Bar:
    """A bar that the extension makes once work has run for two seconds."""

    def __init__(self) -> None:
        from tqdm.auto import tqdm

        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._bar = tqdm(
            total=1.0,
            desc="Priory",
            bar_format="{l_bar}{bar}| {elapsed}",
            leave=False,
            disable=not (watched and _wanted.get()),
        )

    def show(self, fraction: float) -> None:
        """Move the bar to the fraction of the current stage that is done."""
        self._bar.n = min(fraction, 1.0)
        self._bar.refresh()

    def close(self) -> None:
        """Remove the bar."""
        self._bar.close()


@contextmanager
def showing(progress: bool) -> Iterator[None]:
    """Hide the bars of the work inside, unless `progress` is true."""
    token = _wanted.set(progress and _wanted.get())
    try:
        yield
    finally:
        _wanted.reset(token)


_core.set_progress_factory(Bar)
