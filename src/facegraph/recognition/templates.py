"""What a model made of some faces."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from facegraph.base.arrays import Booleans, Floats
from facegraph.errors import ModelError

STORED_TYPE = "<f2"
_FORMAT = "facegraph-templates 1"


@dataclass(frozen=True, eq=False)
class Templates:
    """Some faces, as one model sees them. Indexing picks faces, and gives `Templates` again.

    Attributes
    ----------
    identity
        That of the model. Templates of two identities are never compared.
    parts
        An (n, width) array for each of the model's experts, "graph" and "network", and for each of the
        faces' own statistics: "conditions", "offset" and "judged".
    """

    identity: str
    parts: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.parts["conditions"]) if self.parts else 0

    def __getitem__(self, rows: Any) -> Self:
        rows = [rows] if isinstance(rows, int | np.integer) else rows
        return type(self)(self.identity, {name: part[rows] for name, part in self.parts.items()})

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    @property
    def vectors(self) -> dict[str, Floats]:
        """Each expert's part, in float32."""
        experts = (name for name in ("graph", "network") if name in self.parts)
        return {name: np.asarray(self.parts[name], np.float32) for name in experts}

    @property
    def conditions(self) -> Floats:
        """(n, 4): each face's shares of `conditions.CONDITIONS`."""
        return np.asarray(self.parts["conditions"], np.float32)

    @property
    def offsets(self) -> Floats:
        """(n,): what each face takes off its scores, since strangers like it score that much higher."""
        return np.asarray(self.parts["offset"][:, 0], np.float32)

    @property
    def judged(self) -> Booleans:
        """(n,): whether a decision may rest on each face."""
        return np.asarray(self.parts["judged"][:, 0] > 0)

    def widened(self) -> Self:
        """A copy in float32, which is quicker to score many times."""
        return type(self)(self.identity, {name: part.astype(np.float32) for name, part in self.parts.items()})

    @classmethod
    def join(cls, several: Iterable[Self]) -> Self:
        """The faces of one or more `Templates` of one model, in order."""
        first, *_ = several = list(several)
        for each in several:
            each.require(first.identity)
        filled = [each.parts for each in several if each.parts]
        names = filled[0] if filled else ()
        return cls(first.identity, {name: np.concatenate([each[name] for each in filled]) for name in names})

    def require(self, identity: str) -> None:
        if self.identity != identity:
            raise ModelError(
                "These templates come from another model, or another version of it, and cannot be compared. "
                "Describe their faces again."
            )

    def rows(self) -> Floats:
        """The parts side by side, as they are stored."""
        return np.hstack(list(self.parts.values()), dtype=STORED_TYPE) if self.parts else np.empty((0, 0))

    @classmethod
    def from_rows(cls, identity: str, widths: Mapping[str, int], content: bytes) -> Self:
        if not content:
            return cls(identity, {})
        records = np.frombuffer(content, [(name, STORED_TYPE, (width,)) for name, width in widths.items()])
        return cls(identity, {name: records[name] for name in widths})

    def to_bytes(self) -> bytes:
        """The templates with their model's identity, for a database of your own."""
        widths = {name: part.shape[1] for name, part in self.parts.items()}
        header = {"format": _FORMAT, "model": self.identity, "faces": len(self), "widths": widths}
        return json.dumps(header).encode() + b"\n" + self.rows().tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        try:
            line, _, rows = bytes(content).partition(b"\n")
            header = json.loads(line)
            templates = cls.from_rows(header["model"], header["widths"], rows)
            if header["format"] == _FORMAT and header["faces"] == len(templates):
                return templates
        except (AttributeError, KeyError, TypeError, ValueError):
            pass
        raise ModelError("These bytes are not facegraph templates, or are damaged.")
