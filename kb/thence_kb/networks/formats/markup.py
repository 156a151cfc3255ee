"""XML for XMLBIF and XDSL. Nothing is fetched, and a document that declares entities is refused."""

import re
from typing import Any

from lxml import etree

from thence.errors import Position, Reason, error
from thence.sources import Source

# JavaBayes wrote its declaration in capitals, and people leave blank lines above one.
_DECLARATION = re.compile(rb'\A(\s*+)(?:<\?XML VERSION="1.0"\?>|(<\?xml\s[^>]*+>))')


class Element:
    """An element's children by name, in any namespace and letter case."""

    def __init__(self, element: Any, file: str) -> None:
        self._element = element
        self.tag: str = element.tag.rpartition("}")[2].lower()
        self.position = Position(file, element.sourceline or 0)

    @property
    def text(self) -> str:
        return str(self._element.text or "").strip()

    def attribute(self, name: str) -> str:
        return next((str(value) for key, value in self._element.items() if key.lower() == name), "")

    def children(self, *tags: str) -> list["Element"]:
        children = (Element(child, self.position.file) for child in self._element)
        return [child for child in children if not tags or child.tag in tags]

    def descendants(self, tag: str) -> list["Element"]:
        return [Element(element, self.position.file) for element in self._element.iter(tag)]

    def texts(self, *tags: str) -> tuple[str, ...]:
        return tuple(child.text for child in self.children(*tags))

    def words(self, tag: str) -> list[str]:
        return " ".join(self.texts(tag)).replace(",", " ").split()

    def only(self, tag: str) -> "Element":
        children = self.children(tag)
        if len(children) != 1:
            message = f"expected one <{tag}> in this <{self.tag}> but found {len(children)}"
            raise error(Reason.SYNTAX_ERROR, message, self.position)
        return children[0]


def parse(source: Source) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(_DECLARATION.sub(rb"\2\1", source.unpacked()), parser)
    except etree.XMLSyntaxError as fault:
        message = re.sub(r",? line \d+, column \d+$", "", str(fault.msg)).strip()
        raise error(
            Reason.SYNTAX_ERROR, f"not XML: {message}", Position(source.name, *fault.position)
        ) from None
    declarations = root.getroottree().docinfo.internalDTD
    entities = [*(declarations.iterentities() if declarations is not None else ()), *root.iter(etree.Entity)]
    if entities:
        message = f"XML entities are not read; write out the text of &{entities[0].name};"
        raise error(Reason.UNSUPPORTED, message, Position(source.name))
    return Element(root, source.name)


def add(parent: Any, tag: str, text: str | None = None, **attributes: str) -> Any:
    """A new element under `parent`, or a new root."""
    element = etree.Element(tag, attributes) if parent is None else etree.SubElement(parent, tag, attributes)
    element.text = text
    return element


def document(root: Any) -> str:
    return str(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True), "utf-8")
