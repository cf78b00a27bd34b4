"""The approximate search of a large gallery: a FAISS fast scan over short codes of all its faces.

The codes live in the gallery's own file, in blocks that any change to their faces throws away in the same
commit. So the index is never stale, only incomplete, and a search encodes the blocks that it finds missing.
"""

from itertools import islice
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from facegraph.recognition.model import Model
from facegraph.recognition.templates import Templates
from facegraph.store import queries
from facegraph.store.codebook import Codebook, codes_of
from facegraph.store.schema import BLOCK_FACES

# The scan keeps the first number of faces, and the second unless the best stands this many errors above them all.
SCAN_LENGTHS, COARSE_MARGIN = (100, 8000), 3.7
# Of those, the ones whose fine codes are within this many errors of the best are worth an exact score.
FINE_MARGIN, MOST = 3.5, 200
TRAINING_FACES = 8192

_CODEBOOK = -1  # Its block number in the table.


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
        self._index: Any = None
        self._fine = np.empty((0, 0), np.uint8)

    def catch_up(self, connection: Connection) -> None:
        """Read the blocks that are new. Any that are missing, as in a read-only file, are encoded here."""
        codebook, rows = _stored(connection, self.model)
        before, self._loaded = self._loaded, _Stored(None, [])
        codebook = codebook or before.codebook or _fit(connection, self.model)
        if before.codebook is None or not np.array_equal(before.codebook.centroids, codebook.centroids):
            self._index, self._linear = codebook.empty_index(), codebook.linear_score(self.model)
            before = _Stored(None, [])
        loaded, slots = dict(enumerate(before.rows)), len(rows) * BLOCK_FACES
        self._index.codes.resize(slots * codebook.coarse_bytes)
        self._index.ntotal = self._index.ntotal2 = slots
        if self._fine.shape != (slots, codebook.fine_bytes):
            kept, self._fine = self._fine[:slots], np.empty((slots, codebook.fine_bytes), np.uint8)
            self._fine.ravel()[: kept.size] = kept.ravel()[: self._fine.size]
        coarse, fine = codes_of(self._index).reshape(len(rows), -1), self._fine.reshape(len(rows), -1)
        for block, row in enumerate(rows):
            if row is None or row != loaded.get(block):
                data = _read(connection, row) if row else _encode(connection, self.model, codebook, block)
                coarse[block], fine[block] = np.split(np.frombuffer(data, np.uint8), [coarse.shape[1]])
        self._loaded = _Stored(codebook, rows)

    def nearest(self, template: Templates, fewest: int) -> tuple[list[int], int]:
        """At least `fewest` face ids, best first, and how many of them may be the very best. Some may be gone."""
        codebook = self._loaded.codebook
        assert codebook is not None
        query = codebook.query(self._linear.queries(template)[0])
        for length in SCAN_LENGTHS:
            (coarse,), (slots,) = self._index.search(
                query.coarse[None], min(max(length, fewest), len(self._fine))
            )
            scores = codebook.fine_scores(query, self._fine.take(slots, axis=0))
            if (best := scores.max()) - coarse[-1] > COARSE_MARGIN * query.coarse_error:
                break
        in_reach = min(int(np.count_nonzero(scores >= best - FINE_MARGIN * query.fine_error)), MOST)
        return slots[np.argsort(-scores)[: max(in_reach, fewest)]].tolist(), in_reach


def _stored(connection: Connection, model: Model) -> _Stored:
    found = connection.execute("SELECT data FROM search_index WHERE block = ?", (_CODEBOOK,)).fetchone()
    codebook = Codebook.from_bytes(found[0], model) if found else None
    rows = {}
    if codebook:
        query = "SELECT block, id FROM search_index WHERE block >= 0 AND length(data) = ?"
        rows = dict(connection.execute(query, (BLOCK_FACES * (codebook.coarse_bytes + codebook.fine_bytes),)))
    (last_face,) = connection.execute("SELECT coalesce(max(id), 0) FROM faces").fetchone()
    return _Stored(codebook, [rows.get(block) for block in range(last_face // BLOCK_FACES + 1)])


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
