"""Running a user's own code in exact and ball arithmetic. This is what makes `refuted` certain.

No input is ever turned into a float here: what cannot be done exactly raises `CannotEvaluate`.
"""
