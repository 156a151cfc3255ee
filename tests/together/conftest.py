import pytest


@pytest.fixture
def clinic(kb, examples):
    kb.load(examples / "patients.pl", examples / "clinic.yaml")
    return kb
