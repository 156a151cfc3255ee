"""Bayesian and decision networks as data, and their file formats."""

from importlib import import_module

from thence.errors import Error, Position, Reason, unknown
from thence_kb.networks.model import Model
from thence_kb.sources import Source

# Each format's module is imported when it is first needed, with its XML or YAML library.
_READERS = {".bif": "bif"}


def read_model(source: Source) -> Model:
    """The network in `source`, named after the file. The extension says which format it is in."""
    if source.extension not in _READERS:
        raise unknown(Reason.UNSUPPORTED, "network format", source.extension, _READERS, Position(source.name))
    try:
        model: Model = import_module(f"{__name__}.{_READERS[source.extension]}").read(source)
    except Error as fault:
        fault.position = fault.position or Position(source.name)
        raise
    return model
