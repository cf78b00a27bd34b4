"""JSON answers."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.responses import Response


def answer(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Escaped to ASCII, since a file's name need not be valid Unicode."""
    return Response(json.dumps(content, separators=(",", ":")), status, headers, "application/json")


def listing(records: list[Any], total: int) -> Response:
    return answer(records, headers={"X-Total-Count": str(total)})


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Response:
    return answer({"error": cause}, status, headers)
