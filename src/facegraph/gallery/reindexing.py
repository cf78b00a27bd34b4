"""Moving a gallery to another model, from its stored crops.

New templates gather in `staged_templates`, a batch a commit, while the gallery goes on working with the old
ones. One last commit swaps the tables. So a killed run has changed nothing, and the next one resumes it.
"""

from sqlite3 import Connection

from facegraph.base.options import Progress
from facegraph.base.parallel import Workers
from facegraph.errors import GalleryError
from facegraph.recognition.model import Model
from facegraph.store import queries
from facegraph.store.crops import describe_crops
from facegraph.store.database import Database
from facegraph.store.schema import TEMPLATE_COLUMNS

BATCH_FACES = 256
_FACES_PER_TASK = 16


def reindex(database: Database, model: Model, *, workers: Workers, progress: Progress | None) -> int:
    """Returns the number of faces in the gallery, all of which `model` has then described."""
    with database.writing() as connection:
        header = queries.header(connection)
        if header.model_identity != model.identity and header.staged_identity != model.identity:
            connection.execute("DELETE FROM staged_templates")
            connection.execute("UPDATE gallery SET staged_identity = ?", (model.identity,))
        (done,) = connection.execute("SELECT count(template) FROM staged_templates").fetchone()

    last_staged = 0
    described: list[tuple[bytes, int]] = []
    while True:
        with database.writing() as connection:
            header = queries.header(connection)
            if header.model_identity == model.identity:  # Only its path has changed, if anything.
                queries.set_model(connection, model.name, model.identity)
                return header.faces
            if header.staged_identity != model.identity or _last_staged(connection) < last_staged:
                raise GalleryError(f"Another process has begun to move {database.path} to a different model.")
            # Only for the faces that were not forgotten while they were being described.
            keep = "INSERT OR IGNORE INTO staged_templates SELECT id, ? FROM faces WHERE id = ?"
            connection.executemany(keep, described)
            last_staged = _last_staged(connection)
            batch = list(queries.crops_after(connection, last_staged, BATCH_FACES))
            if not batch:
                _swap(connection, model)
                return header.faces
        faces, _, crops = zip(*batch, strict=True)
        tasks = [crops[start : start + _FACES_PER_TASK] for start in range(0, len(crops), _FACES_PER_TASK)]
        templates: list[bytes] = []
        for outcome in workers.map(describe_crops, model, tasks):
            if isinstance(outcome, Exception):
                raise outcome
            templates.extend(outcome)
        described = list(zip(templates, faces, strict=True))
        done += len(batch)
        if progress:
            progress("Describing faces", done, max(done, header.faces))


def _last_staged(connection: Connection) -> int:
    return int(connection.execute("SELECT coalesce(max(face), 0) FROM staged_templates").fetchone()[0])


def _swap(connection: Connection, model: Model) -> None:
    connection.execute("DROP TABLE templates")
    connection.execute("ALTER TABLE staged_templates RENAME TO templates")
    connection.execute(f"CREATE TABLE staged_templates {TEMPLATE_COLUMNS}")
    queries.drop_index(connection)
    connection.execute("UPDATE gallery SET staged_identity = NULL")
    queries.set_model(connection, model.name, model.identity)
