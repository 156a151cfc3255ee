import pytest

from tests.conftest import need
from tests.service.servers import postgres_programs, running_postgres


@pytest.fixture(scope="session")
def postgres():
    need(postgres_programs(), "PostgreSQL's server programs")
    with running_postgres() as postgres:
        yield postgres


@pytest.fixture(scope="session")
def new_store(request, tmp_path_factory):
    """Makes an empty store of the named kind."""

    def make(kind):
        if kind == "postgres":
            return request.getfixturevalue("postgres").new_store()
        return str(tmp_path_factory.mktemp("store"))

    return make


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def kind(request):
    return request.param


@pytest.fixture
def store(new_store, kind):
    return new_store(kind)
