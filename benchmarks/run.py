"""Run the benchmarks: `make bench`, or `make bench ONLY="kernels regression"` for some."""

import importlib
import multiprocessing
import platform
import sys
from concurrent.futures import ProcessPoolExecutor

from harness import HEADER, skipping

import priory as pr

SECTIONS = ["kernels", "regression", "toolkit", "pipelines", "selection", "models", "survey"]


def run(section: str) -> None:
    pr.set_num_threads(1)
    module = importlib.import_module(section)
    print(f"\n## {module.__doc__.rstrip('.')}\n\n{getattr(module, 'HEADER', HEADER)}")
    for benchmark in module.BENCHMARKS:
        with skipping(benchmark.__name__.replace("_", " ")):
            for row in benchmark():
                print(row, flush=True)


def main(sections: list[str]) -> None:
    processor = f"{platform.machine()}, {pr._core.instruction_sets()[0]}"
    print(f"Priory {pr.__version__} on {processor}", flush=True)
    # In a process of its own, a section cannot reuse memory that an earlier one freed.
    for section in sections:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(run, section).result()


if __name__ == "__main__":
    main(sys.argv[1:] or SECTIONS)
