import pytest


@pytest.fixture(scope="package")
def kb(client):
    """One for all of these tests, since each knowledge base starts a worker."""
    return client.kb("learning", create=True)
