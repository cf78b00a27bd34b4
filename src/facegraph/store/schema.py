"""The tables of a gallery file, as the steps that made each format. docs/formats.md describes each column.

When SQLite deletes a row or makes one longer, it may move the row's neighbours and leave old copies of them
behind, which `secure_delete` never clears. So rows that hold a name, a crop or a template are only appended,
or blanked where they lie. The other tables hold numbers and the paths of scanned files, and are freely changed.
"""

from sqlite3 import Connection

from facegraph.store.names import bucket

APPLICATION_ID = int.from_bytes(b"FGal")

# The search index is stored, and thrown away, in blocks of this many consecutive face ids.
BLOCK_FACES = 1024

TEMPLATE_COLUMNS = "(face INTEGER PRIMARY KEY, template BLOB)"

_FORMAT_1 = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    """CREATE TABLE gallery (
        model_name TEXT, model_identity TEXT, staged_identity TEXT,
        faces INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0)""",
    "INSERT INTO gallery DEFAULT VALUES",
    "CREATE TABLE people (id INTEGER PRIMARY KEY, bucket INTEGER, name TEXT)",
    "CREATE INDEX people_by_bucket ON people (bucket)",
    "CREATE TABLE faces (id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER NOT NULL)",
    "CREATE INDEX faces_by_person ON faces (person)",
    """CREATE TABLE crops (
        face INTEGER PRIMARY KEY, digest TEXT, number INTEGER, source TEXT, framed_by TEXT,
        geometry TEXT, portrait BLOB)""",
    f"CREATE TABLE templates {TEMPLATE_COLUMNS}",
    f"CREATE TABLE staged_templates {TEMPLATE_COLUMNS}",
    "CREATE TABLE search_index (id INTEGER PRIMARY KEY, block INTEGER, data BLOB)",
    "CREATE INDEX search_index_by_block ON search_index (block)",
)

_STALE = "WHEN EXISTS (SELECT 1 FROM sightings) BEGIN INSERT OR IGNORE INTO stale_people VALUES {}; END"

_FORMAT_2 = (
    # Copied and not updated, since a bucket may grow longer. A dropped table's pages are wiped whole.
    "CREATE TABLE new_people (id INTEGER PRIMARY KEY, bucket INTEGER, name TEXT)",
    "INSERT INTO new_people SELECT id, bucket_of(name), name FROM people ORDER BY id",
    "DROP TABLE people",
    "ALTER TABLE new_people RENAME TO people",
    "CREATE INDEX people_by_bucket ON people (bucket)",
    "ALTER TABLE crops ADD COLUMN checksum INTEGER",
    "ALTER TABLE faces ADD COLUMN bucket INTEGER",
    "UPDATE faces SET bucket = (SELECT bucket_of(digest) FROM crops WHERE face = id)",
    "DROP INDEX faces_by_person",
    "CREATE INDEX faces_by_person ON faces (person, bucket)",
    "ALTER TABLE gallery ADD COLUMN uid TEXT",
    "ALTER TABLE gallery ADD COLUMN erasures INTEGER NOT NULL DEFAULT 0",
    "UPDATE gallery SET uid = lower(hex(randomblob(16)))",
    """CREATE TABLE library (
        judged_by TEXT, judged_to INTEGER NOT NULL DEFAULT 0, recognised REAL NOT NULL DEFAULT 9e999,
        suggested REAL NOT NULL DEFAULT 9e999, floor REAL NOT NULL DEFAULT 9e999,
        last_group INTEGER NOT NULL DEFAULT 0)""",
    "INSERT INTO library DEFAULT VALUES",
    "CREATE TABLE folders (path BLOB PRIMARY KEY, cropped INTEGER NOT NULL) WITHOUT ROWID",
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY AUTOINCREMENT, pixels BLOB NOT NULL UNIQUE, sketch BLOB NOT NULL,
        width INTEGER NOT NULL, height INTEGER NOT NULL, taken TEXT,
        path BLOB, missing INTEGER NOT NULL DEFAULT 0, faces INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE files (
        path BLOB PRIMARY KEY, photo INTEGER NOT NULL, size INTEGER NOT NULL, modified INTEGER NOT NULL,
        sidecars TEXT NOT NULL, digest BLOB NOT NULL, orientation INTEGER NOT NULL,
        missing INTEGER NOT NULL) WITHOUT ROWID""",
    "CREATE INDEX files_by_photo ON files (photo)",
    "CREATE INDEX files_by_content ON files (size, digest)",
    """CREATE TABLE sightings (
        face INTEGER PRIMARY KEY, photo INTEGER NOT NULL,
        x INTEGER NOT NULL, y INTEGER NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL, reason TEXT,
        grp INTEGER, state INTEGER NOT NULL DEFAULT 0, person INTEGER, score REAL NOT NULL DEFAULT -9e999,
        label INTEGER, inherited INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX sightings_by_photo ON sightings (photo)",
    "CREATE INDEX sightings_by_group ON sightings (grp, state, score)",
    "CREATE INDEX sightings_by_person ON sightings (person, state, score, photo) WHERE person NOT NULL",
    """CREATE TABLE candidates (
        person INTEGER, face INTEGER, score REAL NOT NULL, PRIMARY KEY (person, face)) WITHOUT ROWID""",
    "CREATE INDEX candidates_by_face ON candidates (face, score)",
    "CREATE TABLE rejections (face INTEGER, person INTEGER, PRIMARY KEY (face, person)) WITHOUT ROWID",
    "CREATE INDEX rejections_by_person ON rejections (person)",
    "CREATE TABLE erased_faces (photo INTEGER NOT NULL, x INTEGER, y INTEGER, width INTEGER, height INTEGER)",
    "CREATE INDEX erased_faces_by_photo ON erased_faces (photo)",
    "CREATE TABLE forgotten (trace INTEGER PRIMARY KEY)",
    "CREATE TABLE sidecars (path BLOB PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE stale_people (person INTEGER PRIMARY KEY)",
    "CREATE TRIGGER gained AFTER INSERT ON faces " + _STALE.format("(new.person)"),
    "CREATE TRIGGER lost AFTER DELETE ON faces " + _STALE.format("(old.person)"),
    "CREATE TRIGGER moved AFTER UPDATE ON faces " + _STALE.format("(old.person), (new.person)"),
)

# Step n leads from format n to the next; format 0 is an empty file. A released step is never edited.
_STEPS = (_FORMAT_1, _FORMAT_2)
FORMAT_VERSION = len(_STEPS)


def migrate(connection: Connection) -> None:
    """Bring a gallery to today's format inside the caller's transaction, so that a kill leaves the old one."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    connection.create_function("bucket_of", 1, lambda text: None if text is None else bucket(text))
    for reached, step in enumerate(_STEPS[version:], version + 1):
        for statement in step:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {reached}")
