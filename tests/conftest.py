import gc
import json
import os
import signal
import sys
from inspect import signature
from pathlib import Path

import graphgauge as gg
import pytest
from click.testing import CliRunner
from graphgauge.cli import main
from hypothesis import HealthCheck, settings

# Importing ogb would otherwise ask PyPI for its latest version.
sys.modules["outdated"] = None
# A shell's background job ignores SIGINT, which some tests send to themselves.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# By default the collector walks the objects of every imported library again and again.
gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which belong to their authors and are not in the project."""
    folder = Path(os.environ.get("GRAPHGAUGE_DATA", "data"))
    if not (folder / "expected.json").exists():
        pytest.skip("GRAPHGAUGE_DATA does not name the folder of public data sets")
    return folder.resolve()


@pytest.fixture(scope="session")
def expected(data):
    return json.loads((data / "expected.json").read_text())


@pytest.fixture
def cli():
    """Run the command in this process; the result has `exit_code`, `stdout` and `stderr`."""
    # The last click for Python 3.9 mixes the two streams unless it is told not to.
    apart = {"mix_stderr": False} if "mix_stderr" in signature(CliRunner).parameters else {}
    yield lambda *words: CliRunner(**apart).invoke(
        main, list(map(str, words)), catch_exceptions=False
    )
    gg.set_num_threads(None)


@pytest.fixture
def at_each_thread_count():
    """Call a function with 1, 2 and 5 threads, and return the results."""

    def call(function):
        results = []
        for threads in (1, 2, 5):
            gg.set_num_threads(threads)
            results.append(function())
        return results

    yield call
    gg.set_num_threads(None)
