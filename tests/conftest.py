import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest

import thence

ROOT = Path(__file__).resolve().parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("THENCE_") and name != "THENCE_CACHE"]:
    del os.environ[name]

# A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

_numbers = itertools.count()


def need(is_there, what):
    """Skip a test for want of something, unless the full suite was asked for."""
    if not is_there:
        (pytest.fail if os.environ.get("FULL_SUITE") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared_data():
    need(SHARED_DATA.is_dir(), "the outside test sets in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def examples():
    return ROOT / "clients" / "examples"


@pytest.fixture(scope="session")
def client():
    """A client of a real server."""
    with thence.local() as client:
        yield client


@pytest.fixture
def kb(client):
    """A new knowledge base. Each starts a worker, so tests that only ask should share one."""
    kb = client.create(f"test-{next(_numbers)}")
    yield kb
    client.drop(kb.name)


@pytest.fixture(scope="session")
def cli():
    """Runs `thence ARGUMENTS...` and returns the finished process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "thence", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run
