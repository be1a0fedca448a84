"""A certificate in words: a short argument that a person can follow, line by line."""

from flint import fmpq

from headproof.theory.certificates.conflicts import (
    EQUALITIES,
    Conflict,
    ExactRow,
    Pair,
    Step,
    signed_pairs,
    unknowns,
)
from headproof.theory.certificates.exact import Matrix

BOUNDARY_ARGUMENT = (
    "By separable, D(p, q) = F(s, t) + C(a, b), for sink masses s, t and content rows a, b.",
    "Fix content rows a ≠ b, and let p = (s, (1−s)·a) and q = (s, (1−s)·b).",
    "By identity, F(s, s) + C(a, a) = D(p, p) = 0 for every s.",
    "So D(p, q) = C(a, b) − C(a, a) does not depend on s, and by identity it is not 0.",
    "As s → 1, p and q tend to the all-sink row: D(p, p) tends to 0 and D(p, q) does not.",
    "So D has no limit there, against boundary-continuous.",
)


def argument(conflict: Conflict) -> list[str]:
    """For a conflict that uses `separable`, as all do."""
    lines = [
        "By separable, D(p, q) = F(s, t) + C(a, b), for sink masses s, t and content rows a, b.",
        "Rows are written as ratios: 2:1:1 is (1/2, 1/4, 1/4), with s = 1/2 and a = 1:1.",
    ]
    steps = conflict.at_most_zero + conflict.at_least_zero
    exact = all(step.axiom in EQUALITIES for step in steps)
    sums = [("=", conflict.at_most_zero)] if exact else []
    numbers: dict[tuple[str, Matrix, Matrix], int] = {}
    for relation, summed in sums or [("≤", conflict.at_most_zero), ("≥", conflict.at_least_zero)]:
        terms = []
        for step in summed:
            key = (step.axiom, step.rows, step.kernel)
            if key not in numbers:
                numbers[key] = len(numbers) + 1
                lines += _instance(step, numbers[key])
            # An identity line reads D = 0, with D where the other lines have their smaller side.
            flipped = step.axiom == "identity"
            terms.append(_multiple(-step.weight if flipped else step.weight, numbers[key]))
        terms.sort(key=lambda term: term.startswith("−"))
        conclusion = f"{_d(conflict.rows)} = {_parts(conflict.rows)} {relation} 0"
        lines.append(f"From {' '.join(terms).removeprefix('+ ')}:  {conclusion}.")
    return [*lines, "So D is 0 at two different rows, against identity."]


def _instance(step: Step, number: int) -> list[str]:
    """Each line has the form smaller ≤ larger, or is an equality, so that lines can be added."""
    larger, *smaller = (pair for _, pair in signed_pairs(step))
    if step.axiom == "identity":
        return [f"({number}) identity at {_ratio(larger[0])}:  {_parts(larger)} = 0"]
    if step.axiom == "nonnegative":
        return [f"({number}) nonnegative:  0 ≤ {_d(larger)} = {_parts(larger)}"]
    relation = "=" if step.axiom in EQUALITIES else "≤"
    return [
        f"({number}) {step.axiom}, {_kernel(step)}:  {_d(smaller[0])} {relation} {_d(larger)}",
        f"      that is  {_parts(smaller[0])} {relation} {_parts(larger)}",
    ]


def _kernel(step: Step) -> str:
    if len(set(step.kernel)) == 1:
        return f"sending every row to {_ratio(step.kernel[0])}"
    moves = [
        (share, source, target)
        for source, row in enumerate(step.kernel)
        for target, share in enumerate(row)
        if share and source != target
    ]
    if step.axiom == "permutation":
        return "moving tokens " + ", ".join(f"{source}→{target}" for _, source, target in moves)
    return "moving " + ", ".join(f"{share} of token {i} to token {j}" for share, i, j in moves)


def _multiple(weight: fmpq, number: int) -> str:
    size = "" if abs(weight) == 1 else f"{abs(weight)}·"
    return f"{'+' if weight > 0 else '−'} {size}({number})"


def _d(pair: Pair) -> str:
    return f"D({_ratio(pair[0])}, {_ratio(pair[1])})"


def _parts(pair: Pair) -> str:
    (_, s, t), (_, a, b) = unknowns(pair, separable=True)
    return f"F({s[0]}, {t[0]}) + C({_ratio(a)}, {_ratio(b)})"


def _ratio(row: ExactRow) -> str:
    unit = fmpq(0)
    for weight in row:
        unit = unit.gcd(weight)
    return ":".join(str(weight / unit) for weight in row)
