"""How things stand, which the page asks every second."""

import shlex
from dataclasses import asdict

from facegraph.gallery import Gallery, Summary
from facegraph.networks.weights import is_pulled
from facegraph.server.guard import MAX_PHOTO_BYTES
from facegraph.server.records import Record
from facegraph.server.scanning import BackgroundScan


class Status:
    def __init__(self, gallery: Gallery, scan: BackgroundScan) -> None:
        self._gallery, self._scan = gallery, scan
        self._counted: tuple[int, Summary] | None = None

    def record(self) -> Record:
        scan = self._scan.record()  # First: if it has ended, the counts below hold all that it did.
        revision, counted = self._gallery.revision, self._counted
        if counted is None or counted[0] != revision:
            counted = self._counted = (revision, self._gallery.summary())
        model = self._gallery.model.name
        return {
            "name": self._gallery.path.name,
            "revision": revision,
            "model": model,
            "upgrade": self._upgrade() if model == "builtin" else [],
            "counts": asdict(counted[1]),
            "folders": list(map(str, self._scan.folders)),
            "scan": scan,
            "last_change": self._gallery.last_change,
            "max_photo_bytes": MAX_PHOTO_BYTES,
        }

    def _upgrade(self) -> list[str]:
        """The commands still to run before the gallery uses the stronger model."""
        path = self._gallery.path
        pull = [] if is_pulled("pretrained") else ["facegraph models pull pretrained"]
        reindex = [f"facegraph reindex {shlex.quote(str(path))} --model pretrained"] if path.exists() else []
        return pull + reindex
