import pytest

from snellen.benchmarks.catalogue import find_benchmark
from snellen.core.options import Options
from snellen.planning.plan import Planner
from tests.support.hub_copies import ROWS, write_copy


@pytest.fixture(scope="session")
def copies(tmp_path_factory):
    """A folder with a copy of every built-in benchmark's data under its name."""
    folder = tmp_path_factory.mktemp("copies")
    for name in ROWS:
        write_copy(name, folder)
    return folder


@pytest.fixture(scope="session")
def plan(copies):
    def make(name, protocol="standard", **options):
        options = Options(protocol=protocol, **{"data": copies / name, **options})
        return Planner(find_benchmark(name)).plan(options)

    return make
