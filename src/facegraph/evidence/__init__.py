"""The evidence behind a verification, as a picture or a web page."""

from facegraph.evidence.explanation import Explanation, explain

__all__ = ["Explanation", "explain"]
