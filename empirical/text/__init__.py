"""Text as people have it, cut into windows of tokens."""

from headproof.empirical.text.cutting import TooShort, Windows, windows
from headproof.empirical.text.sources import Text

__all__ = ["Text", "TooShort", "Windows", "windows"]
