"""Camera RAW files. Most are TIFF files whose first picture is a thumbnail, so they must be told apart first."""

import struct
from collections.abc import Callable, Iterator
from typing import IO, BinaryIO, cast

from PIL import ExifTags, TiffImagePlugin

from facegraph.base.arrays import Bytes
from facegraph.errors import PhotoError

# Olympus (three), Panasonic and Leica, Fujifilm, Minolta, Sigma, Canon's CRW.
_STARTS = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM", b"FOVb", b"II\x1a\0\0\0HEAPCCDR")
_TIFF_STARTS = (b"II*\0", b"MM\0*")
_SENSOR_DATA = (32803, 34892)  # TIFF's photometric interpretations: a colour filter array, and linear raw
_MAKERS_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65000, 65535)
_MOST_SUBDIRECTORIES = 16


def is_raw(file: IO[bytes]) -> bool:
    file.seek(0)
    start = file.read(16)
    if start.startswith(_STARTS) or start[4:12] == b"ftypcrx ":  # The last is Canon's CR3.
        return True
    if not start.startswith(_TIFF_STARTS):
        return False
    try:
        return (
            start[8:11] == b"CR\x02"
            or start[8:12] == b"IIII"
            or any(  # Canon's CR2, Phase One
                ExifTags.Base.DNGVersion in tags
                or tags.get(ExifTags.Base.PhotometricInterpretation) in _SENSOR_DATA
                or tags.get(ExifTags.Base.Compression) in _MAKERS_COMPRESSIONS
                for tags in _directories(file, start[:8])
            )
        )
    except (SyntaxError, TypeError, ValueError, struct.error):  # The TIFF reader will say what is wrong.
        return False


def _directories(file: IO[bytes], header: bytes) -> Iterator[TiffImagePlugin.ImageFileDirectory_v2]:
    def read(offset: int) -> TiffImagePlugin.ImageFileDirectory_v2:
        directory = TiffImagePlugin.ImageFileDirectory_v2(header)
        file.seek(offset)
        directory.load(file)
        return directory

    yield (first := read(TiffImagePlugin.ImageFileDirectory_v2(header).next))
    offsets = first.get(ExifTags.Base.SubIFDs, ())
    yield from map(read, (offsets if isinstance(offsets, tuple) else (offsets,))[:_MOST_SUBDIRECTORIES])


def develop(file: IO[bytes], admit: Callable[[int, int], None]) -> Bytes:
    """The upright picture at full size, in the camera's white balance. `admit` is first told its size."""
    try:
        import rawpy
    except ImportError:
        raise PhotoError("camera RAW photos need an extra: pip install 'facegraph[raw]'") from None
    file.seek(0)
    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(cast(BinaryIO, file))
            admit(raw.sizes.raw_width, raw.sizes.raw_height)
            # LibRaw would guess a missing white balance from the scene, and blow out a hundredth of the pixels.
            has_balance = min(raw.camera_whitebalance[:3]) > 0
            # PPG takes half the time of the default, AHD, whose gain is too fine for a face's crop.
            pixels: Bytes = raw.postprocess(
                demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG,
                use_camera_wb=has_balance,
                auto_bright_thr=1e-4,
            )
    except rawpy.LibRawError as error:
        raise PhotoError(
            "the RAW file is truncated, damaged or from a camera that rawpy does not know"
        ) from error
    return pixels
