"""One gallery file: opening it safely, and transactions that threads and processes can share."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facegraph.base.files import StrPath
from facegraph.errors import GalleryError
from facegraph.store.errors import NoGalleryError
from facegraph.store.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

LOCK_WAIT_SECONDS = 120
# Larger files are too slow to check on every opening: their damage is reported when it is met.
CHECKED_BYTES = 64 * 2**20

_SETTINGS = (
    "secure_delete = ON",
    "temp_store = MEMORY",
    "synchronous = EXTRA",
    "cache_size = -32768",  # KiB, at most. A search reads rows from all over a large gallery.
)
_PROBLEMS = {
    sqlite3.SQLITE_NOTADB: "is not a facegraph gallery",
    sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a backup or an export",
    sqlite3.SQLITE_FULL: "cannot be changed because the disk is full; free some space and run this again",
    sqlite3.SQLITE_IOERR: "cannot be read or written; check the disk and its free space, then run this again",
    sqlite3.SQLITE_READONLY: "is read-only, or its folder is",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check that it is a file, and its permissions",
    sqlite3.SQLITE_BUSY: f"has been locked by another program for {LOCK_WAIT_SECONDS} s; try again later",
}

# Closing any descriptor of a file drops the process's POSIX locks on it, so no thread may connect
# while another is creating the file.
_connecting = threading.Lock()


class Database:
    """A connection to a gallery that need not exist yet: the first write creates it.

    It keeps SQLite's rollback journal, which is gone after each commit. A write-ahead log would keep
    forgotten faces for as long as any other process had the gallery open.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).absolute()
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._has_tables = False
        self._closed = False

    def exists(self) -> bool:
        """Whether anything was ever committed. Raises GalleryError if the file is not a sound gallery."""
        with self._lock, self._explained():
            if not self._has_tables and self.path.exists():
                with self._transaction("BEGIN") as connection:
                    self._has_tables = self._recognise(connection)
            return self._has_tables

    def require(self) -> None:
        if not self.exists():
            raise NoGalleryError(
                f"There is no gallery at {self.path}. Check the path, or enrol someone first."
            )

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A view of the gallery that no writer changes."""
        self.require()
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """A change that is on disk, whole, when the block ends; or that never happened."""
        if not create:
            self.require()
        elif not self.exists():
            self._create_file()
        with self._transaction("BEGIN IMMEDIATE") as connection:
            if not self._has_tables and not self._recognise(connection):
                self.path.chmod(0o600)
                for statement in SCHEMA:
                    connection.execute(statement)
            yield connection
            connection.execute("UPDATE gallery SET revision = revision + 1")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._connection is not None:
                self._connection.close()

    def _create_file(self) -> None:
        with _connecting, self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not self.path.exists():
                self.path.touch(mode=0o600)

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise GalleryError(f"The gallery {self.path} has been closed.")
        if self._connection is None:
            with _connecting:
                connection = sqlite3.connect(
                    f"{self.path.as_uri()}?mode=rw",
                    uri=True,
                    timeout=LOCK_WAIT_SECONDS,
                    isolation_level=None,
                    check_same_thread=False,
                )
            try:
                for setting in _SETTINGS:
                    connection.execute(f"PRAGMA {setting}")
            except sqlite3.Error:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            connection = self._connect()
            try:
                connection.execute(begin)
                yield connection
                connection.commit()
            finally:
                connection.rollback()

    def _recognise(self, connection: sqlite3.Connection) -> bool:
        """True for a gallery; False for an empty file, which is what a killed first write leaves."""
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        size = self.path.stat().st_size
        if size == 0:
            return False
        if application != APPLICATION_ID:
            raise GalleryError(f"{self.path} {_PROBLEMS[sqlite3.SQLITE_NOTADB]}.")
        if version > FORMAT_VERSION:
            raise GalleryError(
                f"{self.path} has gallery format {version}, and this facegraph reads up to {FORMAT_VERSION}. "
                "Upgrade facegraph."
            )
        (page_size,) = connection.execute("PRAGMA page_size").fetchone()
        if size % page_size or (
            size <= CHECKED_BYTES and connection.execute("PRAGMA quick_check(1)").fetchone() != ("ok",)
        ):
            raise GalleryError(f"{self.path} {_PROBLEMS[sqlite3.SQLITE_CORRUPT]}.")
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            problem = _PROBLEMS.get(primary_code, f"cannot be used: {error}")
            raise GalleryError(f"{self.path} {problem}.") from error
        except OSError as error:
            raise GalleryError(f"{error.filename or self.path}: {error.strerror}.") from error
