"""A confirmed counterexample, with the numbers that a reader needs to check it."""

import math
from collections.abc import Iterator, Mapping
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import numpy as np
from flint import ctx, fmpq

from headproof.checks.documents import WITNESS, WitnessDocument
from headproof.checks.exact import reals
from headproof.checks.exact.forms import Ball
from headproof.checks.exact.reals import Real
from headproof.checks.witnesses.cases import Case, Fractions, float_case, named
from headproof.checks.witnesses.claims import Claim, PropertyClaim
from headproof.checks.witnesses.confirm import Confirmation, Sides
from headproof.checks.witnesses.related import WITNESSED
from headproof.support.documents import Document, plain, save_document
from headproof.theory.certificates.sealing import seal
from headproof.theory.inputs import Kind

_LEAST_DIGITS = 6
_MOST_DIGITS = 60
_MOST_BITS_OF_A_SHOWN_VALUE = 24
_MOST_BITS_OF_A_SHOWN_WEIGHT = 4096
_SHORTEST_RUN, _MOST_PARTS_SHOWN = 5, 24
_SYMBOLS = {-1: "<", 0: "=", 1: ">"}


class Witness(dict[str, Any]):
    """Exact `inputs` at which a claim certainly fails, and the `inequality` that they give.

    As a dict it has the same inputs in floats, where a row is its `weights` and its `logits`.
    """

    def __init__(self, in_floats: Document, document: Document | None = None) -> None:
        super().__init__(in_floats)
        self.document = document or {}  # `dataclasses.asdict` copies the items alone.

    def __bool__(self) -> bool:
        return True

    @property
    def inputs(self) -> Mapping[str, Any]:
        """Fractions, in lists where an input is a row or a matrix."""
        to_fraction = np.frompyfunc(Fraction, 1, 1)
        return {
            name: np.asarray(to_fraction(np.array(values, dtype=object))).tolist()
            for name, values in self.document["inputs"].items()
        }

    @property
    def inequality(self) -> str:
        return str(self.document["inequality"])

    @property
    def miss(self) -> str:
        return "{left} {comparison} {right} is false".format_map(self.document)

    def to_dict(self) -> Document:
        return self.document

    def save(self, path: str | Path) -> None:
        """Write the file that `headproof replay` and `parametrize_with_axioms` read."""
        save_document(path, self.document)

    def __str__(self) -> str:
        return "\n".join(describe(cast(WitnessDocument, self.document)))

    def __repr__(self) -> str:
        return f"<Witness: {self.inequality}>" if self.document else super().__repr__()


def witness_of(claim: Claim, case: Case, found: Confirmation) -> Witness:
    sides, words = found.sides, claim.words
    assert sides
    digits = max(map(_digits_that_differ, (sides, *(found.premises if words.premise else ()))))
    text = _comparison(words.left, sides, words.right, digits)
    if words.premise:
        left, right = words.premise
        text = f"{_comparison(left, found.premises[0], right, digits)}, but {text}"
    values = [sides.left, sides.right, *(call.value for call in found.calls)]
    origin = claim.origin()
    in_floats = plain({**_in_floats(claim, case), **origin.get("convex", {})})
    body = {
        "claim": claim.id,
        "clause": claim.clause.id,
        "statement": claim.clause.statement,
        **origin,
        "inputs": {name: _texts(values, str) for name, values in case.items()},
        "left": shown(sides.left, digits),
        "comparison": sides.comparison,
        "right": shown(sides.right, digits),
        "inequality": f"{text}, though {words.though}" if words.though else text,
        "evaluations": [
            {
                "rows": {p: _texts(call.p, _weight), q: _texts(call.q, _weight)},
                "of": f"{function}({p}, {q})",
                "value": shown(call.value, digits),
            }
            for (function, p, q), call in zip(words.calls, found.calls, strict=False)
        ],
        "confirmed": {
            "arithmetic": "ball" if any(isinstance(x, Ball) for x in values) else "exact",
            "by": "stand-ins" if found.stand_ins else "own code",
            "stand_ins": found.stand_ins,
        },
    }
    document = WITNESS.stamp(body)
    if isinstance(claim, PropertyClaim):
        document |= {name: value for name, value in in_floats.items() if name not in document}
    return Witness(in_floats, seal(document))


def _in_floats(claim: Claim, case: Case) -> Document:
    floats: Document = float_case(case)
    for name in named(claim.inputs, Kind.ROW):
        logits = np.frompyfunc(lambda x: math.log(int(x.p)) - math.log(int(x.q)), 1, 1)(case[name])
        floats[name] = {"weights": floats[name], "logits": logits}
    return floats


def shown(value: Real, digits: int = _LEAST_DIGITS) -> str:
    """A small fraction as it is, and anything else as a rounded decimal."""
    if isinstance(value, float):
        return str(value)
    if isinstance(value, fmpq) and value.height_bits() <= _MOST_BITS_OF_A_SHOWN_VALUE:
        return str(value)
    with ctx.workprec(4 * digits + 64):
        text = reals.enclosure(value).mid().str(digits + 10, radius=False)
    try:
        return f"{Decimal(text):.{digits}g}"
    except ArithmeticError:  # An exponent that even Decimal cannot hold.
        return str(text)


def named_arrays(witness: WitnessDocument) -> dict[str, Any]:
    """The inputs, and then the other rows that the function is given."""
    arrays = {"Π" if name == "Pi" else name: values for name, values in witness["inputs"].items()}
    for evaluation in witness["evaluations"]:
        arrays |= evaluation["rows"]
    return arrays


def describe(witness: WitnessDocument) -> list[str]:
    """A witness in lines of text."""
    lines = [f"{name} = {_bracketed(values)}" for name, values in named_arrays(witness).items()]
    if witness["comparison"] in ("==", "<=", ">=") and _look_equal(witness):
        lines.insert(0, "the two sides differ beyond the digits shown")
    if ") + D(" in witness["inequality"]:
        lines.append(", ".join(f"{x['of']} = {x['value']}" for x in witness["evaluations"]))
    lines += [f"{name}(u) = {words}" for name, words in witness.get("convex", {}).items()]
    if (axiom := WITNESSED.get(witness["claim"])) and axiom.note and witness["evaluations"]:
        lines.append(axiom.note)
    confirmed, whose = witness["confirmed"], "function" if witness["evaluations"] else "property"
    how = f"confirmed in {confirmed['arithmetic']} arithmetic, by the {whose}'s own code"
    if confirmed["stand_ins"]:
        how += f" with stand-ins for {', '.join(confirmed['stand_ins'])}"
    return [witness["inequality"], *lines, how]


def _look_equal(witness: WitnessDocument) -> bool:
    """`replay` compares a saved witness's text, so its choice of digits cannot change."""
    context = Context(2 * _MOST_DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
    parts = (side.partition("/") for side in (witness["left"], witness["right"]))
    left, right = (
        context.divide(Decimal(a, context), Decimal(b or 1, context)) for a, _, b in parts
    )
    return left == right


def _bracketed(values: Any) -> str:
    if isinstance(values, str):
        return values
    parts = [
        _bracketed(value) + (f" {count} times" if count > 1 else "")
        for value, count in runs(values)
    ]
    if len(parts) > _MOST_PARTS_SHOWN:
        parts[_MOST_PARTS_SHOWN // 2 :] = [f"… {len(values)} in all"]
    return f"({', '.join(parts)})"


def runs(values: list[Any]) -> Iterator[tuple[Any, int]]:
    """Each entry with how many times it stands in a row. Only long runs are gathered."""
    for value, group in groupby(values):
        count = len(list(group))
        yield from [(value, count)] if count >= _SHORTEST_RUN else [(value, 1)] * count


def _texts(values: Fractions, text: Any) -> Any:
    return np.asarray(np.frompyfunc(text, 1, 1)(values), dtype=object).tolist()


def _weight(value: Real) -> str:
    is_short = isinstance(value, fmpq) and value.height_bits() <= _MOST_BITS_OF_A_SHOWN_WEIGHT
    return str(value) if is_short else shown(value, _MOST_DIGITS)


def _comparison(left: str, sides: Sides, right: str, digits: int) -> str:
    def side(words: str, value: Real) -> str:
        return words if words == shown(value, digits) else f"{words} = {shown(value, digits)}"

    assert sides.sign is not None
    if right == "0" and not sides.sign:
        return f"{left} = 0"
    return f"{side(left, sides.left)} {_SYMBOLS[sides.sign]} {side(right, sides.right)}"


def _digits_that_differ(sides: Sides) -> int:
    """Enough digits for the two sides to be seen to differ."""
    if not sides.sign or isinstance(sides.left, float) or isinstance(sides.right, float):
        return _LEAST_DIGITS
    digits = _LEAST_DIGITS
    while digits < _MOST_DIGITS and shown(sides.left, digits - 2) == shown(sides.right, digits - 2):
        digits += 1
    return digits
