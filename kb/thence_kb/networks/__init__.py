"""Bayesian and decision networks as data, and their file formats."""

from importlib import import_module
from types import ModuleType

from thence.errors import Error, Position, Reason, unknown
from thence_kb.networks.model import Model
from thence_kb.sources import Source

_BOTH_WAYS = {
    ".bif": "bif",
    ".xml": "xmlbif",
    ".bifxml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".net": "hugin",
    ".xdsl": "xdsl",
}
_READERS = _BOTH_WAYS | {
    ".yaml": "yaml_reader",
    ".yml": "yaml_reader",
    ".dne": "netica",
    ".dnet": "netica",
    ".uai": "uai",
}
_WRITERS = _BOTH_WAYS | {".yaml": "yaml_writer", ".yml": "yaml_writer"}


def read_model(source: Source) -> Model:
    """The network in `source`, named after the file. The extension says which format it is in."""
    try:
        model: Model = _format(_READERS, source.extension, "network format").read(source)
    except Error as fault:
        fault.position = fault.position or Position(source.name)
        raise
    return model


def write_model(model: Model, extension: str) -> str:
    """`model` as a file with this extension, such as ".yaml", from which `read_model` gets it back."""
    text: str = _format(_WRITERS, extension.lower(), "format to write").write(model)
    return text


def _format(modules: dict[str, str], extension: str, what: str) -> ModuleType:
    """Imported when first needed, with its XML or YAML library."""
    if extension not in modules:
        raise unknown(Reason.UNSUPPORTED, what, extension, modules)
    return import_module(f"{__name__}.formats.{modules[extension]}")
