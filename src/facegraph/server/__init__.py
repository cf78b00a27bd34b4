"""An HTTP API and a page over one gallery. Needs the extra `server`."""

from facegraph.server.launch import DEFAULT_PORT, serve

__all__ = ["DEFAULT_PORT", "serve"]
