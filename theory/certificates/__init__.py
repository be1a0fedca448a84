"""The small checkers that a verdict rests on. They use exact arithmetic and import no solver."""
