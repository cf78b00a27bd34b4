"""A photo's file in memory, for when there is no path to read it from again."""

import os
from pathlib import Path

from facegraph.errors import PhotoError


class NamedBytes(bytes):
    """The content of a file, with the name that messages should call it by."""

    name: str

    @classmethod
    def of(cls, content: bytes, name: str) -> "NamedBytes":
        named = cls(content)
        named.name = name
        return named

    @classmethod
    def read(cls, path: os.PathLike[str]) -> "NamedBytes":
        try:
            return cls.of(Path(path).read_bytes(), os.fspath(path))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise PhotoError(f"{os.fspath(path)}: cannot be read ({cause.lower()})") from error
