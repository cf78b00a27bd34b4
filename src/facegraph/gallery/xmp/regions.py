"""Reading named faces: the Metadata Working Group's regions, Microsoft's, and the record of facegraph's own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from facegraph.errors import PhotoError
from facegraph.gallery.areas import Area
from facegraph.gallery.xmp import rdf
from facegraph.gallery.xmp.rdf import Element
from facegraph.images.pixels import SIDEWAYS
from facegraph.store.errors import InvalidNameError
from facegraph.store.names import new_name

MAX_REGIONS = 1000
# Lists each region that facegraph wrote. It is a property of the packet, since programs rewrite regions whole.
OWN_REGIONS = "facegraph:Regions"


class Shape(NamedTuple):
    """A photo's upright size, and its EXIF orientation."""

    width: int
    height: int
    orientation: int

    @property
    def stored_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation in SIDEWAYS else (self.width, self.height)


class Region(NamedTuple):
    """A named face. If facegraph wrote it, `source` says on what ground; "copied" is from the photo's other XMP."""

    name: str
    area: Area
    source: str = "confirmed"

    @property
    def confirmed(self) -> bool:
        return self.source in ("confirmed", "copied")

    def repeats(self, other: "Region") -> bool:
        return self.name == other.name and self.area.agreement(other.area) > 0.5


def named_regions(packet: Element, shape: Shape, faces: Sequence[Area], label: str) -> list[Region]:
    """The packet's named faces in the upright photo, the most trusted first. `faces` are those known there."""
    check_regions(packet, label)
    own, turn = own_regions(packet), orientation_of_regions(packet, shape)
    listed, microsoft = list(mwg_regions(packet).values()), list(_microsoft_regions(packet))
    guesses = {region.name for region in own if not region.confirmed}
    guesses -= {region.name for region in own if region.confirmed}
    regions = []
    for region in sorted(listed, key=lambda region: not any(map(region.repeats, own))):
        source = next((each.source for each in own if each.repeats(region)), "confirmed")
        regions.append(Region(region.name, region.area.upright(turn), source))
    names = {region.name for region in regions}
    for name, area, _ in microsoft:
        if name not in names:
            # Programs disagree on whether these turn with the photo, so a face that is there decides.
            readings = (area, area.upright(shape.orientation))
            best = max(readings, key=lambda each: max(map(each.agreement, faces), default=0))
            regions.append(Region(name, best, "recognised" if name in guesses else "confirmed"))
    return regions


def check_regions(packet: Element, label: str) -> None:
    """Each region is compared with every other, and may have to be described as a face."""
    lists = (mwg_regions(packet), own_regions(packet), list(_microsoft_regions(packet)))
    if max(map(len, lists)) > MAX_REGIONS:
        raise PhotoError(f"{label}: its XMP has over {MAX_REGIONS:,} face regions")


def mwg_regions(packet: Element) -> dict[Element, Region]:
    """Each named face's element, with its area as written."""
    info = rdf.field(packet, "mwg-rs:Regions")
    found = {}
    for item in rdf.items(rdf.field(info, "mwg-rs:RegionList")):
        place = rdf.field(item, "mwg-rs:Area")
        with suppress(ValueError, ZeroDivisionError, InvalidNameError):
            numbers = [float(rdf.text(place, f"stArea:{side}") or "") for side in "xywh"]
            if rdf.text(place, "stArea:unit") == "pixel":
                numbers = [n / side for n, side in zip(numbers, _applied_size(info) * 2, strict=True)]
            if (rdf.text(item, "mwg-rs:Type") or "Face").lower() == "face":
                found[item] = _region(rdf.text(item, "mwg-rs:Name"), Area(*numbers))
    return found


def own_regions(packet: Element) -> list[Region]:
    found = []
    for item in rdf.items(rdf.field(packet, OWN_REGIONS)):
        with suppress(ValueError, InvalidNameError):
            state, x, y, width, height, name = rdf.value(item).split(" ", 5)
            area = Area(float(x), float(y), float(width), float(height))
            found.append(_region(name, area)._replace(source=state))
    return found


def own_entry(region: Region) -> str:
    return " ".join([region.source, *(f"{number:.6f}" for number in region.area), region.name])


def orientation_of_regions(packet: Element, shape: Shape) -> int:
    """Regions belong to the picture as it is stored, unless the size that they state is the upright one."""
    with suppress(ValueError):
        width, height = _applied_size(rdf.field(packet, "mwg-rs:Regions"))
        if shape.orientation in SIDEWAYS and (width - height) * (shape.width - shape.height) > 0:
            return 1
    return shape.orientation


def _applied_size(info: Element | None) -> list[float]:
    size = rdf.field(info, "mwg-rs:AppliedToDimensions")
    return [float(rdf.text(size, f"stDim:{side}") or "") for side in "wh"]


def _microsoft_regions(packet: Element) -> Iterator[Region]:
    for item in rdf.items(rdf.field(rdf.field(packet, "MP:RegionInfo"), "MPRI:Regions")):
        with suppress(ValueError, InvalidNameError):
            left, top, width, height = map(float, (rdf.text(item, "MPReg:Rectangle") or "").split(","))
            area = Area(left + width / 2, top + height / 2, width, height)
            yield _region(rdf.text(item, "MPReg:PersonDisplayName"), area)


def _region(name: str | None, area: Area) -> Region:
    is_inside = 0 <= area.x <= 1 and 0 <= area.y <= 1 and 1e-6 < area.width <= 2 and 1e-6 < area.height <= 2
    if not is_inside:
        raise ValueError("not an area of the photo")
    return Region(new_name(name or ""), area)
