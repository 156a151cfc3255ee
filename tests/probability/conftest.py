import pytest

from thence.sources import Source
from thence_kb.edits import PutSource
from thence_kb.knowledge_base import KnowledgeBase
from thence_kb.probabilistic import ProbabilisticRules


@pytest.fixture(scope="session")
def library():
    """A knowledge base in this process."""
    return KnowledgeBase()


@pytest.fixture(scope="session")
def rules_of(library):
    """Makes a text the whole program, and gives the engine."""

    def load(text):
        library.write([PutSource(Source("model.pl", text.encode()))])
        return library.engine(ProbabilisticRules)

    return load


@pytest.fixture(scope="session")
def kb_of(client):
    """The same through gRPC."""
    kb = client.create("probabilistic-rules")

    def load(text):
        kb.load(Source("model.pl", text.encode()))
        return kb

    return load
