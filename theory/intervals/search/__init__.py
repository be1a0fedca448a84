"""The search for an interval's evidence. Nothing here is trusted: the checkers judge it all."""
