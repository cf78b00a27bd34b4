"""An HTTP API and a page over one gallery. Needs the extra `server`."""

from facegraph.server.launch import serve

__all__ = ["serve"]
