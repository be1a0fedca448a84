"""Looking for violations in floats. Nothing found here counts until it is confirmed."""
