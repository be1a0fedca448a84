"""Random heads, counterexample search and witnesses."""
