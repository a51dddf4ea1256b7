import matplotlib
import pytest
from hypothesis import HealthCheck, settings

import priory as pr
from priory import _core

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request):
    """Run a test on each instruction set that this processor has."""
    _core.set_instruction_set(request.param)
    yield request.param
    _core.set_instruction_set(_core.instruction_sets()[0])


@pytest.fixture
def threads():
    """Give a way to set the number of threads, which is put back afterwards."""
    before = pr.get_num_threads()
    yield pr.set_num_threads
    pr.set_num_threads(before)
