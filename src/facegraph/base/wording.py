"""Numbers and names as people read them. Imports nothing heavy."""


def odds(rate: float) -> str:
    """A false-match rate as people say it."""
    if rate < 1e-6:
        return "under 1 in 1,000,000"
    return f"{rate:.0%}" if rate > 0.1 else f"1 in {float(f'{1 / rate:.2g}'):,.0f}"


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count} {singular if count == 1 else plural or singular + 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
