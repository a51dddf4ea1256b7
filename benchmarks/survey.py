"""Every call at three sizes."""

import multiprocessing
from collections.abc import Callable, Iterator
from pathlib import Path

import survey_distributions
import survey_fits
from harness import Case, best, duration, memory, ratio_text

HEADER = (
    "| Call | Peer | Sizes | Small | Medium | Large | Priory, large | Peak MB: Priory, peer |\n"
    "|---|---|---|--:|--:|--:|--:|--:|"
)


def _peak(case: Case, side: int, report: Callable[[float], None]) -> None:
    case.make(case.sizes[0])[side]()
    work = case.make(case.sizes[-1])[side]
    Path("/proc/self/clear_refs").write_text("5")
    before = memory("VmRSS")
    work()
    report(memory("VmHWM") - before)


def peak(case: Case, side: int) -> str:
    """Give the memory that the largest call adds, in a child that has no freed memory to reuse."""
    if not Path("/proc/self/clear_refs").exists():
        return "?"
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    child = context.Process(target=_peak, args=(case, side, queue.put))
    child.start()
    child.join()
    return "?" if queue.empty() else f"{max(queue.get(), 0):.0f}"


def survey(cases: list[Case]) -> Iterator[str]:
    peaks = [", ".join(peak(case, side) for side in (0, 1)) for case in cases]
    for case, megabytes in zip(cases, peaks, strict=True):
        times = [best(*case.make(size)) for size in case.sizes]
        ratios = [ratio_text(theirs / ours) for ours, theirs in times]
        sizes = ", ".join(
            f"{size:.0e}".replace("e+0", "e") if size > 999 else str(size) for size in case.sizes
        )
        cells = case.call, case.peer, sizes, *ratios, duration(times[-1][0]), megabytes
        yield f"| {' | '.join(cells)} |"


def every_call() -> Iterator[str]:
    yield from survey([*survey_distributions.cases(), *survey_fits.cases()])


BENCHMARKS = [every_call]
