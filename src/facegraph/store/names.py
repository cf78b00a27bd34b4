"""People's names: how they are spelt, and when two spellings are one name."""

import hashlib
import re
import unicodedata
import zlib

from facegraph.store.errors import InvalidNameError

MAX_NAME_LENGTH = 255

# Letters and symbols by their category, but blank on a screen: Hangul fillers, the empty Braille cell.
_BLANKS = re.compile("[\u115f\u1160\u3164\uffa0\u2800]")
_SELECTORS = re.compile("[\u034f\ufe00-\ufe0f]")


def normal_name(name: str) -> str:
    """The spelling under which a name is looked up. It is lenient, since format 1 stored invisible names."""
    if not isinstance(name, str):
        raise InvalidNameError(f"A name must be text, not {name!r}.")
    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InvalidNameError(f"A name must have 1 to {MAX_NAME_LENGTH} characters, not {len(name)}.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InvalidNameError(f"The name {name!a} holds a control character or is not valid Unicode.")
    return name


def new_name(name: str) -> str:
    """The spelling under which a new person is stored."""
    name = " ".join(normal_name(name).split())
    if {"\ufffe", "\uffff"} & set(name):  # XML cannot hold them.
        raise InvalidNameError(f"The name {name!a} is not valid Unicode.")
    if all(unicodedata.category(character)[0] in "MZ" for character in name_key(name)):
        raise InvalidNameError(f"The name {name!a} has no visible character.")
    return name


def name_key(name: str) -> str:
    """Equal for names that differ only in case, in spacing or in characters that do not show."""
    if not name.isascii():
        shown = (each for each in _SELECTORS.sub("", name) if unicodedata.category(each) != "Cf")
        name = unicodedata.normalize("NFD", _BLANKS.sub(" ", "".join(shown)))
    return unicodedata.normalize("NFC", " ".join(name.casefold().split()))


def bucket(name: str) -> int:
    """For look-up. An index on the names themselves would keep copies of them; 16 bits cannot give one away."""
    return zlib.crc32(name_key(name).encode()) & 0xFFFF


def trace(name: str) -> int:
    """24 bits by which to know a name again without keeping it."""
    return int.from_bytes(hashlib.sha256(name_key(name).encode()).digest()[:3])
