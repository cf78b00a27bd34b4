"""Moving a gallery to another model, from its stored crops.

New templates gather in `staged_templates`, a batch a commit, while the gallery goes on working with the old
ones. One last commit swaps the tables. So a killed run has changed nothing, and the next one resumes it.
"""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np

from facegraph.base.options import Progress
from facegraph.base.parallel import Workers, results
from facegraph.detection.face import PORTRAIT_SIZE, Box, Face
from facegraph.errors import GalleryError
from facegraph.recognition.model import Model
from facegraph.store import queries
from facegraph.store.crops import StoredFace, describe_crops
from facegraph.store.database import Database
from facegraph.store.schema import TEMPLATE_COLUMNS

BATCH_FACES = 256
_FACES_PER_TASK = 16
_OUT_OF_REACH = 100  # An offset that no score makes up for.


def reindex(database: Database, model: Model, *, workers: Workers, progress: Progress | None) -> int:
    """Returns the number of faces in the gallery, all of which `model` has then described.

    A face whose crop is damaged gets a template that matches nobody, and is reported once the rest have moved.
    """
    with database.writing(derived=True) as connection:
        header = queries.header(connection)
        if header.model_identity != model.identity and header.staged_identity != model.identity:
            connection.execute("DELETE FROM staged_templates")
            connection.execute("UPDATE gallery SET staged_identity = ?", (model.identity,))
        (done,) = connection.execute("SELECT count(template) FROM staged_templates").fetchone()
        total = queries.count_crops(connection)

    last_staged = 0
    damaged: list[str] = []
    described: list[tuple[bytes, int]] = []
    while True:
        with database.writing(derived=True) as connection:
            header = queries.header(connection)
            if header.model_identity == model.identity:  # Only its path has changed, if anything.
                queries.set_model(connection, model.name, model.identity)
                return queries.count_crops(connection)
            if header.staged_identity != model.identity or _last_staged(connection) < last_staged:
                raise GalleryError(f"Another process has begun to move {database.path} to a different model.")
            # Only for the faces that were not forgotten while they were being described.
            keep = f"""INSERT OR IGNORE INTO staged_templates SELECT face, ? FROM crops
                WHERE face = ? AND {queries.HELD}"""
            connection.executemany(keep, described)
            last_staged = _last_staged(connection)
            batch = list(queries.crops_after(connection, last_staged, BATCH_FACES))
            if not batch:
                _swap(connection, model)
                total = queries.count_crops(connection)
                break
            damaged += [queries.label(connection, face) for face, crop in batch if crop is None]
        faces, crops = zip(*batch, strict=True)
        templates = describe_in_parallel(model, crops, workers)
        described = list(zip(templates, faces, strict=True))
        if progress:
            for step in range(done + 1, done + len(batch) + 1):
                progress("Describing faces", step, max(step, total))
        done += len(batch)
    if damaged:
        raise queries.damage_report(damaged, f"The other faces now use {model.name}; these match nobody.")
    return total


def describe_in_parallel(model: Model, crops: Sequence[StoredFace | None], workers: Workers) -> list[bytes]:
    sound = [crop for crop in crops if crop]
    tasks = [sound[start : start + _FACES_PER_TASK] for start in range(0, len(sound), _FACES_PER_TASK)]
    templates = [blob for blobs in results(workers.map(describe_crops, model, tasks)) for blob in blobs]
    if len(sound) == len(crops):
        return templates
    grey = Face(Box(0, 0, 1, 1), np.full((PORTRAIT_SIZE, PORTRAIT_SIZE, 3), 128, np.uint8), 0)
    nobody = model.describe([model.reframe(grey)])
    nobody.parts["offset"][:] = _OUT_OF_REACH
    described = iter(templates)
    return [next(described) if crop else model.pack(nobody)[0] for crop in crops]


def _last_staged(connection: Connection) -> int:
    return int(connection.execute("SELECT coalesce(max(face), 0) FROM staged_templates").fetchone()[0])


def _swap(connection: Connection, model: Model) -> None:
    connection.execute("DROP TABLE templates")
    connection.execute("ALTER TABLE staged_templates RENAME TO templates")
    connection.execute(f"CREATE TABLE staged_templates {TEMPLATE_COLUMNS}")
    queries.drop_index(connection)
    connection.execute("UPDATE gallery SET staged_identity = NULL")
    queries.set_model(connection, model.name, model.identity)
