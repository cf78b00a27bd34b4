"""Which model a gallery uses. Templates of two models must never meet, in a search or in a file."""

import shlex

from facegraph.base.files import StrPath
from facegraph.errors import GalleryError, ModelError
from facegraph.recognition.catalog import load_model
from facegraph.recognition.model import Model
from facegraph.store import queries
from facegraph.store.database import Database


class ModelBinding:
    """The model that was asked for, else the one that the gallery names, else the default."""

    def __init__(self, database: Database, asked: Model | StrPath | None) -> None:
        self._database = database
        self.asked = asked
        self._loaded: Model | None = None

    def current(self) -> Model:
        """The model that fits the gallery now; another process may have reindexed it since the last call."""
        model = self._loaded
        if not self._database.exists():
            model = model or load_model(self.asked)
        else:
            with self._database.reading() as connection:
                header = queries.header(connection)
            if model is None or model.identity != header.model_identity:
                model = self._load_asked(header) if self.asked is not None else self._load_named(header)
        self._loaded = model
        return model

    def use(self, model: Model) -> None:
        self.asked = self._loaded = model

    def _load_asked(self, header: queries.Header) -> Model:
        model = load_model(self.asked)
        if model.identity != header.model_identity:
            made_with = "another version of " * (model.name == header.model_name) + header.model_name
            raise GalleryError(
                f"{self._database.path} was made with {made_with}, so it cannot be used with {model.name}. "
                f"To move it to that model, run: {self._reindex_command(model.name)}"
            )
        return model

    def _load_named(self, header: queries.Header) -> Model:
        try:
            model = load_model(header.model_name)
        except ModelError as error:
            raise GalleryError(
                f"{self._database.path} needs the model {header.model_name}: {str(error).rstrip('.')}. "
                f"If the model has moved, run: {self._reindex_command('NEW_PATH')}. "
                f"To do without it, run: {self._reindex_command('builtin')}"
            ) from error
        if model.identity != header.model_identity:
            raise GalleryError(
                f"The model {model.name} has changed since {self._database.path} was made. "
                f"To describe its stored faces afresh, run: {self._reindex_command(model.name)}"
            )
        return model

    def _reindex_command(self, model_name: str) -> str:
        return shlex.join(["facegraph", "reindex", str(self._database.path), "--model", model_name])
