"""Which model a gallery uses. Templates of two models must never meet, in a search or in a file."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from sqlite3 import Connection

from facegraph.base.files import StrPath
from facegraph.base.options import Progress
from facegraph.base.parallel import Workers
from facegraph.errors import GalleryError, ModelError
from facegraph.gallery.reindexing import reindex
from facegraph.recognition.catalog import SHIPPED, load_model
from facegraph.recognition.model import UNSAVED, Model
from facegraph.store import queries
from facegraph.store.database import Database


class ModelBinding:
    """The model that was asked for, else the one that the gallery names, else the default."""

    def __init__(
        self, database: Database, asked: Model | StrPath | None, progress: Progress | None = None
    ) -> None:
        self._database = database
        self.asked = asked
        self._progress = progress
        self._loaded: Model | None = None
        self._upgrading = threading.Lock()

    def current(self) -> Model:
        """The model that fits the gallery now; another process may have reindexed it since the last call.

        If an earlier version of that model made the templates, the stored faces are described again first.
        """
        if not self._database.exists():
            return load_model(self.asked)
        with self._database.reading() as connection:
            header = queries.header(connection)
        model = self._loaded
        if model is None or model.identity != header.model_identity:
            model = load_model(self.asked) if self.asked is not None else self._load_named(header)
            if model.identity != header.model_identity:
                self._upgrade(model, header)
        self._loaded = model
        if header.model_name == UNSAVED:
            self.record_saved_name()
        return model

    @contextmanager
    def writing(self, model: Model) -> Iterator[Connection]:
        """A change that adds templates of `model`, to a gallery that need not exist yet."""
        with self._database.writing(create=True) as connection:
            if not queries.claim(connection, model.name, model.identity):
                raise GalleryError(f"{self._database.path} has just moved to another model. Run this again.")
            yield connection

    def use(self, model: Model) -> None:
        self.asked = self._loaded = model

    def record_saved_name(self) -> None:
        """A model may be saved only after the gallery that uses it was made."""
        model = self.asked
        if isinstance(model, Model) and model.name != UNSAVED and self._database.exists():
            with self._database.reading() as connection:
                if queries.header(connection)[:2] != (UNSAVED, model.identity):
                    return
            with suppress(GalleryError), self._database.writing() as connection:
                if queries.header(connection).model_identity == model.identity:
                    queries.set_model(connection, model.name, model.identity)

    def _upgrade(self, model: Model, header: queries.Header) -> None:
        has_its_name = model.name == header.model_name
        if not ((has_its_name and model.name in SHIPPED) or model.succeeds(header.model_identity)):
            made_with = "another version of " * has_its_name + header.model_name
            raise GalleryError(
                f"{self._database.path} was made with {made_with}, so it cannot be used with {model.name}.",
                "reindex",
                gallery=str(self._database.path),
                model=model.name,
            )
        with self._upgrading:
            reindex(self._database, model, workers=Workers(), progress=self._progress)

    def _load_named(self, header: queries.Header) -> Model:
        try:
            return load_model(header.model_name)
        except ModelError as error:
            cause = f"{self._database.path} needs the model {header.model_name}. {error}"
            is_shipped = header.model_name in SHIPPED
            raise GalleryError(
                cause, None if is_shipped else "model_moved", gallery=str(self._database.path)
            ) from error
