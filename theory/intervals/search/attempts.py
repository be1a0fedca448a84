"""The ways to solve one end, from the quickest to the most precise."""

from collections.abc import Iterator
from typing import Literal

from headproof.theory.certificates.exact import exact
from headproof.theory.intervals.search.precise import is_affordable, solve_precisely
from headproof.theory.intervals.search.scaled import Scaled, Solution, floats
from headproof.theory.intervals.search.vectors import factor_of

# Clarabel's cost grows as the sixth power of the size, and that of SCS as the third.
_SCS_FIRST_FROM = 24
_CLARABEL_UP_TO = 64
_ROUNDING = 1e-15

# The larger slack also admits constraints that miss each other by a rounding error.
_SLACKS = (1e-15, 1e-30)


def solve(scaled: Scaled, sign: int | None, method: Literal["SCS", "CLARABEL"]) -> Solution | None:
    """Maximise sign·tr(ΔX), or with no sign look for a conflict."""
    from headproof.theory.solver import Semidefinite, maximise

    program = Semidefinite(scaled.size, scaled.coefficients, *scaled.limits, scaled.spectrum)
    objective = None if sign is None else sign * floats(scaled.objective)
    optimum = maximise(program, objective, method if scaled.size <= _CLARABEL_UP_TO else "SCS")
    if optimum is None:
        return None
    multipliers = [exact(y) for y in optimum.multipliers.tolist()]
    factor = None if sign is None else factor_of(optimum.gram)
    return Solution(factor, multipliers, optimum.spectral_duals, _ROUNDING)


def attempts(scaled: Scaled, sign: int) -> Iterator[Solution]:
    """Solutions for one end. One with no factor holds multipliers that may show a conflict."""
    large = scaled.size >= _SCS_FIRST_FROM
    first = solve(scaled, sign, "SCS" if large else "CLARABEL")
    if solution := first or solve(scaled, None, "SCS" if large else "CLARABEL"):
        yield solution
    if is_affordable(scaled):
        for slack in _SLACKS:
            yield from solve_precisely(scaled, sign, slack)
    elif scaled.size <= _CLARABEL_UP_TO and (
        second := solve(scaled, sign, "CLARABEL" if large else "SCS")
    ):
        yield second
