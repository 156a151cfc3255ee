import pytest
from click.testing import CliRunner

from thence.cli import main


@pytest.fixture(scope="session")
def pipe(client):
    """Pipes text to a console on a knowledge base, and returns click's result."""

    def run(kb, text, *options):
        arguments = ["console", "--server", client.address, "--kb", kb.name, *options]
        return CliRunner().invoke(main, arguments, input=text, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def everything(client, examples):
    """A knowledge base for tests that change nothing."""
    kb = client.create("console-everything")
    names = ["family.pl", "smokers.pl", "curiosity.fol", "burglary.bif", "umbrella.yaml", "oil.yaml"]
    kb.load(*(examples / name for name in names))
    yield kb
    client.drop(kb.name)
