"""Putting names into a packet, and taking out those that were put there before. All else stays as it is."""

from collections.abc import Sequence

from facegraph.gallery.xmp import rdf
from facegraph.gallery.xmp.rdf import Element
from facegraph.gallery.xmp.regions import (
    OWN_REGIONS,
    Region,
    Shape,
    mwg_regions,
    orientation_of_regions,
    own_entry,
    own_regions,
)
from facegraph.store.names import name_key

# Lists, as "PROPERTY NAME", each keyword that facegraph added.
_OWN_KEYWORDS = "facegraph:Keywords"
# Each list of keywords: its kind of array, and what parts the levels of a keyword, if it has levels.
_KEYWORDS = {
    "dc:subject": ("rdf:Bag", ""),
    "Iptc4xmpExt:PersonInImage": ("rdf:Bag", ""),
    "lr:hierarchicalSubject": ("rdf:Bag", "|"),
    "digiKam:TagsList": ("rdf:Seq", "/"),
}


def set_names(packet: Element, regions: Sequence[Region], shape: Shape) -> bool:
    """Make these, in the upright photo, the faces that facegraph names. Returns whether that was a change."""
    before = _contents(packet)
    _remove_own(packet)
    turn = orientation_of_regions(packet, shape)
    theirs = mwg_regions(packet).values()
    for region in (each._replace(area=each.area.stored(turn)) for each in regions):
        key = name_key(region.name)
        if not any(name_key(each.name) == key and each.area.agreement(region.area) for each in theirs):
            _add_region(packet, region, shape)
    for name in dict.fromkeys(region.name for region in regions):
        _add_keywords(packet, name)
    return _contents(packet) != before


def keep_only(packet: Element, keys: set[str]) -> bool:
    """Take out what facegraph wrote, but for the names with these keys. Returns whether there was any."""
    before = _contents(packet)
    _remove_own(packet, keys)
    return _contents(packet) != before


def _remove_own(packet: Element, spared: set[str] | frozenset[str] = frozenset()) -> None:
    listed = mwg_regions(packet)
    for own in own_regions(packet):
        if name_key(own.name) not in spared:
            element = next((element for element in reversed(listed) if listed[element].repeats(own)), None)
            if element is not None:
                del listed[element]
                rdf.remove(element)
                info = rdf.field(packet, "mwg-rs:Regions")
                if not rdf.items(rdf.field(info, "mwg-rs:RegionList")):
                    rdf.remove(info)
            _remove_item(packet, OWN_REGIONS, own_entry(own))
    for entry in _values(packet, _OWN_KEYWORDS):
        array, _, name = entry.partition(" ")
        if array in _KEYWORDS and name_key(name) not in spared:
            _remove_item(packet, array, _keyword(array, name))
            _remove_item(packet, _OWN_KEYWORDS, entry)


def _remove_item(packet: Element, name: str, content: str) -> None:
    array = rdf.field(packet, name)
    for item in rdf.items(array):
        if rdf.value(item) == content:
            rdf.remove(item)
            if not rdf.items(array):
                rdf.remove(array)


def _add_region(packet: Element, region: Region, shape: Shape) -> None:
    info = rdf.field(packet, "mwg-rs:Regions")
    if info is None:
        info = rdf.add_structure(rdf.holder(packet), "mwg-rs:Regions", {})
        width, height = shape.stored_size
        size = {"stDim:w": str(width), "stDim:h": str(height), "stDim:unit": "pixel"}
        rdf.add_structure(info, "mwg-rs:AppliedToDimensions", size)
    fields = {"mwg-rs:Name": region.name, "mwg-rs:Type": "Face"}
    item = rdf.add_structure(rdf.array(info, "mwg-rs:RegionList"), "rdf:li", fields)
    area = {f"stArea:{side}": f"{number:.6f}" for side, number in zip("xywh", region.area, strict=True)}
    rdf.add_structure(item, "mwg-rs:Area", area | {"stArea:unit": "normalized"})
    rdf.add(rdf.array(packet, OWN_REGIONS), "rdf:li", own_entry(region))


def _add_keywords(packet: Element, name: str) -> None:
    for array, (kind, separator) in _KEYWORDS.items():
        if separator and separator in name:
            continue  # It would be read as two levels.
        leaves = (each.split(separator)[-1] if separator else each for each in _values(packet, array))
        if name_key(name) not in map(name_key, leaves):
            rdf.add(rdf.array(packet, array, kind), "rdf:li", _keyword(array, name))
            rdf.add(rdf.array(packet, _OWN_KEYWORDS), "rdf:li", f"{array} {name}")


def _keyword(array: str, name: str) -> str:
    separator = _KEYWORDS[array][1]
    return f"People{separator}{name}" if separator else name


def _values(packet: Element, name: str) -> list[str]:
    lone = rdf.text(packet, name)
    return [rdf.value(item) for item in rdf.items(rdf.field(packet, name))] or ([lone] if lone else [])


def _contents(packet: Element) -> list[object]:
    arrays = [sorted(_values(packet, name)) for name in (OWN_REGIONS, _OWN_KEYWORDS, *_KEYWORDS)]
    return [sorted(mwg_regions(packet).values()), *arrays]
