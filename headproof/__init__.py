"""Settle claims about attention heads. The API is in `theory`, `checks` and `empirical`."""
