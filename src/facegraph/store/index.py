"""The approximate search of a large gallery: a FAISS fast scan over short codes of all its faces.

The codes live in the gallery's own file, in blocks that any change to their faces throws away in the same
commit. So the index is never stale, only incomplete, and a search encodes the blocks that it finds missing.
"""

from itertools import islice
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates
from facegraph.store import queries
from facegraph.store.codebook import CODE_BYTES, Codebook, codes_of, empty_index
from facegraph.store.schema import BLOCK_FACES

# A search keeps the faces within this many coding errors of the best: few when the best stands out.
MARGIN = 3.0
MOST = 1000
# It keeps at least this many faces for each person who is wanted, since one person's faces come together.
FACES_A_PERSON = 4
TRAINING_FACES = 8192

_CODEBOOK = -1  # Its block number in the table.
_BLOCK_BYTES = BLOCK_FACES * CODE_BYTES


class _Stored(NamedTuple):
    """What the file holds: the row of each block, or None if it is missing. A row's data never changes."""

    codebook: Codebook | None
    rows: list[int | None]


def is_complete(connection: Connection, model: Model) -> bool:
    return None not in _stored(connection, model).rows


def complete(connection: Connection, model: Model) -> None:
    """Add what the file's index lacks. Needs a writing transaction."""
    insert = "INSERT INTO search_index (block, data) VALUES (?, ?)"
    codebook, rows = _stored(connection, model)
    if codebook is None:
        codebook = _fit(connection, model)
        queries.drop_index(connection)
        connection.execute(insert, (_CODEBOOK, codebook.to_bytes()))
    for block, row in enumerate(rows):
        if row is None:
            connection.execute(insert, (block, _encode(connection, model, codebook, block)))


class ApproximateIndex:
    """The index in memory; face id n is slot n. Use it only inside transactions, which are its lock."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._loaded = _Stored(None, [])
        self._index = empty_index()

    def catch_up(self, connection: Connection) -> None:
        """Read the blocks that are new. Any that are missing, as in a read-only file, are encoded here."""
        codebook, rows = _stored(connection, self.model)
        codebook = codebook or self._loaded.codebook or _fit(connection, self.model)
        loaded = dict(enumerate(self._loaded.rows))
        self._loaded = _Stored(None, [])
        codebook.install(self._index)
        self._index.codes.resize(len(rows) * _BLOCK_BYTES)
        self._index.ntotal = self._index.ntotal2 = len(rows) * BLOCK_FACES
        codes = codes_of(self._index).reshape(len(rows), _BLOCK_BYTES)
        for block, row in enumerate(rows):
            if row is None:
                codes[block] = np.frombuffer(_encode(connection, self.model, codebook, block), np.uint8)
            elif row != loaded.get(block):
                codes[block] = np.frombuffer(_read(connection, row), np.uint8)
        self._loaded = _Stored(codebook, rows)

    def nearest(self, template: Templates, people: int) -> list[int]:
        """The ids whose codes score highest, enough for this many people. Some may be of faces that are gone."""
        codebook = self._loaded.codebook
        assert codebook is not None
        query = codebook.queries(self.model, template)
        fewest = min(FACES_A_PERSON * people, self._index.ntotal)
        (scores,), (slots,) = self._index.search(query, max(fewest, MOST))
        in_reach = np.count_nonzero(scores >= scores[0] - MARGIN * np.linalg.norm(query * codebook.errors))
        nearest: list[int] = slots[: max(int(in_reach), fewest)].tolist()
        return nearest


def _stored(connection: Connection, model: Model) -> _Stored:
    query = "SELECT block, id FROM search_index WHERE block = ? OR block >= 0 AND length(data) = ?"
    rows = dict(connection.execute(query, (_CODEBOOK, _BLOCK_BYTES)))
    codebook = Codebook.from_bytes(_read(connection, rows[_CODEBOOK]), model) if _CODEBOOK in rows else None
    (last_face,) = connection.execute("SELECT coalesce(max(id), 0) FROM faces").fetchone()
    return _Stored(
        codebook, [rows.get(block) if codebook else None for block in range(last_face // BLOCK_FACES + 1)]
    )


def _read(connection: Connection, row: int) -> bytes:
    data: bytes = connection.execute("SELECT data FROM search_index WHERE id = ?", (row,)).fetchone()[0]
    return data


def _fit(connection: Connection, model: Model) -> Codebook:
    step = max(1, queries.header(connection).faces // TRAINING_FACES)
    faces = [
        face for (face,) in islice(connection.execute("SELECT id FROM faces ORDER BY id"), 0, None, step)
    ]
    sample = queries.templates(connection, faces)
    return Codebook.fit(model, model.unpack(sample.blobs), np.array(sample.people))


def _encode(connection: Connection, model: Model, codebook: Codebook, block: int) -> bytes:
    first = block * BLOCK_FACES
    present = queries.templates(connection, list(range(first, first + BLOCK_FACES)))
    return codebook.encode(model, model.unpack(present.blobs), np.array(present.faces) - first, BLOCK_FACES)
