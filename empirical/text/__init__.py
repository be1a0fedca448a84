"""Text as people have it, cut into windows of tokens."""

from headproof.empirical.text.cutting import Windows, windows
from headproof.empirical.text.sources import Text

__all__ = ["Text", "Windows", "windows"]
