"""Numbers and names as people read them. Imports nothing heavy."""

# Among strangers who are alike, no rarer match has been measured.
_RAREST = 10_000


def odds(rate: float) -> str:
    """A false-match rate as people say it."""
    if rate < 1 / _RAREST:
        return f"under 1 in {_RAREST:,}"
    return f"{rate:.0%}" if rate > 0.1 else f"1 in {float(f'{1 / rate:.2g}'):,.0f}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
