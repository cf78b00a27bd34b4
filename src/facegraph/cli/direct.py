"""A short cut past Typer for one plain `verify`, which scripts call in a loop.

Typer builds every command and loads pydantic before it parses a word, and that takes a quarter of the run.
"""

from typing import Any


def plain_verify(arguments: list[str]) -> dict[str, Any] | None:
    """The options of `verify A B [--model M] [--cropped] [--json]`. None for anything else, right or wrong."""
    if arguments[:1] != ["verify"]:
        return None
    options: dict[str, Any] = {}
    photos = []
    words = iter(arguments[1:])
    for word in words:
        if word in ("--cropped", "--json"):
            options["cropped" if word == "--cropped" else "as_json"] = True
        elif word == "--model" and not (model := next(words, "-")).startswith("-"):
            options["model"] = model
        elif word.startswith("-"):
            return None
        else:
            photos.append(word)
    return {"a": photos[0], "b": photos[1], **options} if len(photos) == 2 else None
