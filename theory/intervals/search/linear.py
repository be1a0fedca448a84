"""Exact linear algebra, for turning a solver's near misses into equalities."""

from flint import fmpq, fmpq_mat

from headproof.theory.certificates.exact import ZERO, as_matrix, total


def null_space(matrix: fmpq_mat) -> list[list[fmpq]]:
    basis, count = matrix.numer_denom()[0].nullspace()
    return [[fmpq(x) for x in column] for column in basis.transpose().tolist()[:count]]


def onto_equations(equations: list[list[fmpq]], start: list[fmpq]) -> list[fmpq]:
    """Change as few of the first entries of `start` as will meet the equations, if any can.

    An equation lists its coefficients and then its right side.
    """
    point = list(start)
    for *row, right in as_matrix(equations).rref()[0].tolist() if equations else ():
        used = [k for k, coefficient in enumerate(row) if coefficient != ZERO]
        if used:
            point[used[0]] = right - total(row[k] * start[k] for k in used[1:])
    return point
