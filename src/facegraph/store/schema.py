"""The tables of a gallery file. docs/formats.md describes each column.

When SQLite deletes a row or makes one longer, it may move the row's neighbours and leave old copies of them
behind, which `secure_delete` never clears. So rows that say anything about a person are only appended, or
blanked where they lie. `faces` holds nothing but numbers, and is the one table that is freely changed.
"""

APPLICATION_ID = int.from_bytes(b"FGal")
FORMAT_VERSION = 1

# The search index is stored, and thrown away, in blocks of this many consecutive face ids.
BLOCK_FACES = 1024

TEMPLATE_COLUMNS = "(face INTEGER PRIMARY KEY, template BLOB)"

SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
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
