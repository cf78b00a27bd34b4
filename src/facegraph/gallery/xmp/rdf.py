"""XMP's RDF, in which one value can be spelt several ways: as an attribute or an element, nested or not."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lxml import etree

from facegraph.errors import PhotoError

Element = etree._Element

MAX_BYTES = 16 * 2**20
MAX_NODES = 200_000  # A parsed node takes up to a hundred times its bytes.

NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "facegraph": "urn:facegraph:xmp:1/",
}
EMPTY = (
    f'<x:xmpmeta xmlns:x="{NAMESPACES["x"]}">\n<rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">\n'
    '<rdf:Description rdf:about=""/>\n</rdf:RDF>\n</x:xmpmeta>'
).encode()


def read_file(path: str) -> bytes:
    """A sidecar, or enough of it for `parse` to refuse."""
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise PhotoError(f"{path}: cannot be read ({error.strerror})") from error


def parse(packet: bytes, label: str) -> Element:
    """The packet's rdf:RDF element. Nothing is expanded or fetched."""
    if len(packet) > MAX_BYTES or sum(map(packet.count, b"<=&")) > MAX_NODES:
        raise PhotoError(f"{label}: its XMP is over the limit of 16 MiB or {MAX_NODES:,} elements")
    if b"<!DOCTYPE" in packet.replace(b"\0", b""):  # In UTF-16 too.
        raise PhotoError(f"{label}: its XMP declares a document type, which XMP never does")
    if b"\0" not in packet[:4]:
        packet = packet.rstrip(b"\0 \r\n").lstrip()
    try:
        root = etree.fromstring(packet, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise PhotoError(f"{label}: its XMP cannot be parsed ({error.msg})") from error
    rdf = next(root.iter(tag("rdf:RDF")), None)
    if rdf is None:
        raise PhotoError(f"{label}: its XMP holds no RDF")
    return rdf


def serialise(rdf: Element) -> bytes:
    return etree.tostring(rdf.getroottree(), encoding="utf-8") + b"\n"


def tag(name: str) -> str:
    prefix, local = name.split(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def field(parent: Element | None, name: str) -> Element | None:
    """The element of a property of the packet, or of a field of a structure."""
    return next((found for holder in _holders(parent) for found in holder.iterchildren(tag(name))), None)


def text(parent: Element | None, name: str) -> str | None:
    if (element := field(parent, name)) is not None:
        return value(element)
    return next((found for holder in _holders(parent) if (found := holder.get(tag(name)))), None)


def value(element: Element) -> str:
    return (text(element, "rdf:value") or element.text or "").strip()


def items(array: Element | None) -> list[Element]:
    return [] if array is None else array.findall(f"*/{tag('rdf:li')}")


def add(parent: Element, name: str, content: str | None = None, *, inner: Iterable[str] = ()) -> Element:
    """Append an element on a line of its own. It declares what its name, and those `inner` to it, still need."""
    prefixes = {each.partition(":")[0] for each in (name, *inner)}
    needed = {
        prefix: NAMESPACES[prefix]
        for prefix in sorted(prefixes)
        if NAMESPACES[prefix] not in parent.nsmap.values()
    }
    element = etree.SubElement(parent, tag(name), nsmap=needed)
    element.text = content
    indent = "\n" + " " * sum(1 for _ in parent.iterancestors())
    if (before := element.getprevious()) is None:
        parent.text = indent + " "
    else:
        before.tail = indent + " "
    element.tail = indent
    return element


def add_structure(parent: Element, name: str, fields: dict[str, str]) -> Element:
    structure = add(parent, name, inner=fields)
    structure.set(tag("rdf:parseType"), "Resource")
    for field_name, content in fields.items():
        add(structure, field_name, content)
    return structure


def holder(parent: Element) -> Element:
    """Where a new property of the packet, or a new field of a structure, belongs."""
    if (description := parent.find(tag("rdf:Description"))) is not None:
        return description
    if parent.tag == tag("rdf:RDF"):
        description = add(parent, "rdf:Description")
        description.set(tag("rdf:about"), "")
        return description
    parent.set(tag("rdf:parseType"), "Resource")
    return parent


def array(parent: Element, name: str, kind: str = "rdf:Bag") -> Element:
    """The container of an array, made if need be. A lone value in its place becomes its first item."""
    lone = text(parent, name)
    element = field(parent, name)
    if element is None:
        for each in _holders(parent):
            each.attrib.pop(tag(name), "")
        element = add(holder(parent), name)
    if (container := element.find("*")) is None:
        container = add(element, kind)
        if lone:
            add(container, "rdf:li", lone)
    return container


def remove(element: Element | None) -> None:
    if element is not None and (parent := element.getparent()) is not None:
        if (before := element.getprevious()) is not None:
            before.tail = element.tail
        parent.remove(element)


def _holders(parent: Element | None) -> Iterator[Element]:
    if parent is not None:
        yield parent
        yield from parent.iterchildren(tag("rdf:Description"))
