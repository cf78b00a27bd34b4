"""From files and folders to upright 8-bit RGB pixels."""

from facegraph.base.named_bytes import NamedBytes
from facegraph.images.reading import (
    Photo,
    decoded,
    in_memory,
    is_photo,
    photo_label,
    read_photo,
)

__all__ = [
    "NamedBytes",
    "Photo",
    "decoded",
    "in_memory",
    "is_photo",
    "photo_label",
    "read_photo",
]
