"""Run the benchmarks: `make bench`, or `make bench ONLY="kernels regression"` for some."""

import importlib
import platform
import sys

from harness import HEADER, skipping

import priory as pr

SECTIONS = ["kernels", "regression", "toolkit", "pipelines", "selection", "models", "survey"]


def main(sections: list[str]) -> None:
    pr.set_num_threads(1)
    print(f"Priory {pr.__version__} on {platform.machine()}, {pr._core.instruction_sets()[0]}")
    for section in sections:
        module = importlib.import_module(section)
        print(f"\n## {module.__doc__.rstrip('.')}\n\n{getattr(module, 'HEADER', HEADER)}")
        for benchmark in module.BENCHMARKS:
            with skipping(benchmark.__name__.replace("_", " ")):
                for row in benchmark():
                    print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or SECTIONS)
