"""One gallery file: opening it safely, and transactions that threads and processes can share."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple

from facegraph.base.files import StrPath, make_private
from facegraph.errors import GalleryError
from facegraph.store.errors import NoGalleryError
from facegraph.store.schema import APPLICATION_ID, FORMAT_VERSION, migrate

LOCK_WAIT_SECONDS = 120
# Larger files are too slow to check on every opening: their damage is reported when it is met.
CHECKED_BYTES = 64 * 2**20
_COPIED_IN_MEMORY = 256 * 2**20

_SETTINGS = (
    "secure_delete = ON",
    "temp_store = MEMORY",
    "synchronous = EXTRA",
    "fullfsync = ON",  # On macOS a plain fsync leaves the data in the drive's cache.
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

_UNWRITABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
# On a FAT drive under macOS, SQLite writes this into an empty file as it opens it.
_FIRST_BYTE = b"S"

# Closing any descriptor of a file drops the process's POSIX locks on it, so no thread may connect
# while another is creating the file.
_connecting = threading.Lock()


class _StandIn(NamedTuple):
    """How the file looked when it was copied, and why it could not be written."""

    stamp: tuple[int, ...]
    problem: str


def file_uri(path: PurePath) -> str:
    """SQLite refuses a URI with a host, so the server of a UNC path goes into the URI's path."""
    uri = path.as_uri()
    return uri if uri.startswith("file:///") else f"file://{uri.removeprefix('file:')}"


def _lenient_text(stored: bytes) -> str:
    """A flipped bit may leave text that is not UTF-8. Its row must still be listed, reported and removed."""
    return stored.decode(errors="replace")


def _primary_code(error: BaseException | None) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


class Database:
    """A connection to a gallery that need not exist yet: the first write creates it.

    It keeps SQLite's rollback journal, which is gone after each commit. A write-ahead log would keep
    forgotten faces for as long as any other process had the gallery open.

    A file of an older format is migrated as it is opened. If it cannot be written, a migrated copy in memory
    stands in for it.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path).absolute()
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._has_tables = False
        self._closed = False
        self._stand_in: _StandIn | None = None

    def exists(self) -> bool:
        """Whether anything was ever committed. Raises GalleryError if the file is not a sound gallery."""
        with self._lock, self._explained():
            if self._stand_in and self._stand_in.stamp != self._stamp():
                self._connect().close()
                self._connection, self._stand_in, self._has_tables = None, None, False
            if not self._has_tables and self.path.exists():
                with self._transaction("BEGIN") as connection:
                    version = self._recognise(connection)
                if 0 < version < FORMAT_VERSION:
                    self._migrate()
                self._has_tables = version > 0
            return self._has_tables

    def require(self) -> None:
        if not self.exists():
            raise NoGalleryError(
                f"There is no gallery at {self.path}. Check the path, or scan or enrol first."
            )

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A view of the gallery that no writer changes."""
        self.require()
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self, *, create: bool = False, derived: bool = False) -> Iterator[sqlite3.Connection]:
        """A change that is on disk, whole, when the block ends; or that never happened.

        A `derived` change can be worked out again from the rest, so a stand-in may take it.
        """
        if not create:
            self.require()
        elif not self.exists():
            self._create_file()
        if self._stand_in and not derived:
            raise GalleryError(f"{self.path} {self._stand_in.problem}.")
        with self._transaction("BEGIN IMMEDIATE") as connection:
            if not self._has_tables:
                if not self._recognise(connection):
                    make_private(self.path)
                migrate(connection)
            yield connection
            connection.execute("UPDATE gallery SET revision = revision + 1")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._connection is not None:
                self._connection.close()

    def _migrate(self) -> None:
        try:
            with self._transaction("BEGIN IMMEDIATE") as connection:
                migrate(connection)
        except GalleryError as error:
            if (code := _primary_code(error.__cause__)) not in _UNWRITABLE:
                raise
            stand_in, original = _StandIn(self._stamp(), _PROBLEMS[code]), self._connect()
            # The empty name gives a private database that SQLite spills to a nameless temporary file.
            place = ":memory:" if self.path.stat().st_size <= _COPIED_IN_MEMORY else ""
            copy = sqlite3.connect(place, isolation_level=None, check_same_thread=False)
            original.backup(copy)
            copy.text_factory = _lenient_text
            migrate(copy)
            copy.execute("UPDATE gallery SET uid = NULL")  # Each copy would get another.
            original.close()
            self._connection, self._stand_in = copy, stand_in

    def _stamp(self) -> tuple[int, ...]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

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
                if self.path.stat().st_size == 1 and self.path.read_bytes() != _FIRST_BYTE:
                    raise GalleryError(f"{self.path} {_PROBLEMS[sqlite3.SQLITE_NOTADB]}.")
                connection = sqlite3.connect(
                    f"{file_uri(self.path)}?mode=rw",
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
            connection.text_factory = _lenient_text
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

    def _recognise(self, connection: sqlite3.Connection) -> int:
        """The gallery's format; 0 for an empty file, which is what a killed first write leaves."""
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        size = self.path.stat().st_size
        if size <= len(_FIRST_BYTE):
            return 0
        if application != APPLICATION_ID or version < 1:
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
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            problem = _PROBLEMS.get(_primary_code(error), f"cannot be used: {error}")
            raise GalleryError(f"{self.path} {problem}.") from error
        except OSError as error:
            raise GalleryError(f"{error.filename or self.path}: {error.strerror}.") from error
