"""Generate claims and functions from a small grammar, and check that none is proved and refuted.

    python benchmarks/soundness.py --minutes 30

The grammar aims at the line between true and false: sharp constants and their neighbours, strict
and weak comparisons, rounded constants, and code that tells a symbol from an array. The search
and the provers each work alone. Exits with 1 if any verdicts clash, or if a prover has a fault.
"""

import argparse
import linecache
import math
import os
import random
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from scipy import special

from headproof.checks import adapt, refute
from headproof.checks.functions.proving import Prover, prove_clause
from headproof.checks.functions.reading import Reading
from headproof.checks.search.judge import Effort, judge
from headproof.checks.search.properties import SHORT_ROWS
from headproof.checks.witnesses.claims import property_claims
from headproof.theory import InputError, Property, Relation, Status
from headproof.theory.axioms import AXIOMS
from headproof.theory.verdicts import Unproved, Verdict

_EFFORT = Effort(60, 0, 600)
SCOPE = {
    **{"np": np, "math": math, "special": special, "R": Relation},
    **{"THIRD": 1 / 3, "LN2": math.log(2), "ROOT2": math.sqrt(2), "norm": np.linalg.norm},
    "HUGE": 10**17,
}
# Each rule has its choices between bars. A name in braces is another rule.
GRAMMAR = {
    "number": "1 | 1 | 1 | 2 | 2 | 0.5 | 0.5 | 4 | 3 | 0.25 | 0.499 | 1.001 | 2.000001 | 1/3 "
    "| THIRD | LN2 | np.log(2) | ROOT2 | np.sqrt(2) | (1 - 1e-20)",
    "power": "2 | 2 | 0.5 | 0.5 | 3 | 1.5 | 0.51 | 0.49 | (1/3) | THIRD | -1",
    "map": "X | X | X | np.sqrt(X) | np.log(X) | X**{power} | np.cumsum(X) | X[1:] "
    "| X[1:] / X[1:].sum() | np.sort(X) | np.maximum(X, 1e-3) | X / norm(X) | X * X[0]",
    "term": "abs(p - q) | (p - q)**2 | p * np.log(p / q) | q * np.log(q / p) | (p - q)**2 / q "
    "| (p - q)**2 / (p + q) | (np.sqrt(p) - np.sqrt(q))**2 | (p - q) * np.log(p / q) "
    "| p * np.log(2 * p / (p + q)) | np.maximum(p - q, 0) | special.rel_entr(p, q) "
    "| np.where(p > q, p - q, 0) | p * np.log(p / (q + 1e-9)) | abs(p - q) / (p + q) "
    "| (p - p**0.3 * q**0.7) | (p - np.minimum(p, q)) | ({term} + {number} * {term}) "
    "| ({term} - {number} * {term}) | abs(p - q)**{power}",
    "gap": "np.sum({term}) | np.sum({term}) | np.sum({term}) | np.sum({term}) / 2 | np.max({term}) "
    "| np.mean({term}) | norm({mapped}) | norm({mapped}, 1) | norm({mapped}, np.inf) "
    "| norm({mapped}, abs({power})) | sum(abs(a - b) for a, b in zip(p, q)) | abs(p[0] - q[0]) "
    "| (1 - p @ q / norm(p) / norm(q)) | (1 - np.sum(np.sqrt(p * q))) | np.sum(({term})[1:]) "
    "| np.sort({term})[-2:].sum() | abs(p[1] - q[1]) | abs(np.prod(p) - np.prod(q))",
    "function": "{gap} | {gap} | {gap} | {gap} | abs({gap})**{power} | np.sqrt(abs({gap})) "
    "| ({gap})**2 | min({gap}, {number}) | np.log(1 + abs({gap})) | ({gap} + {gap}) "
    "| max({gap}, {gap}) | {gap} * {gap} | {gap} / np.log(len(p)) | np.tanh({gap}) "
    "| ({gap} - {number} * {gap}) | ({gap} if {question} else {gap}) "
    "| ({gap} - 1e-30 * ({question})) | (1 - np.exp(-{gap}))",
    "question": "len(p) in (16, 32) | len(p) in {{5, 7}} | p[0] > 0.999 | len(p) < 6 "
    "| isinstance(p, np.ndarray) | getattr(p, 'dtype', None) is None | np.allclose(p, q) "
    "| type(p).__name__ == 'ndarray'",
    "of_p": "p @ p | -np.sum(p * np.log(p)) | np.max(p) | np.min(p) | np.sum(np.sqrt(p)) | p[0] "
    "| np.sum(p * THIRD) * 3 | p[0] + p[1] | special.entr(p).sum() "
    "| p[0] * (1 - p[0]) | np.sqrt(p[0]) + np.sqrt(1 - p[0])",
    "bound": "0 | {number} | {number} / 4 | np.log(len(p)) | 1 / len(p) | np.sqrt(len(p))",
    "is": "'<=' | '<=' | '>=' | '>=' | '<' | '>' | '==' | '!='",
    "near_1": "1 | 1 | 1 | 0.999 | 1.001 | (1 - 1e-9) | (1 - 1e-20) | (3 * THIRD) "
    "| (ROOT2 / np.sqrt(2)) | (1 - 1 / HUGE) | (1 - 1e-9 * ({question}))",
    "at_most": "'<=' | '<=' | '<'",
    "tv": "np.sum(abs(p - q)) / 2 | np.sum(np.maximum(p - q, 0)) | (1 - np.minimum(p, q).sum())",
    "kl": "np.sum(p * np.log(p / q)) | sum(a * math.log(a / b) for a, b in zip(p, q))",
    "sharp": "2 * ({tv})**2, {at_most}, {kl} | {kl}, {at_most}, np.sum((p - q)**2 / q) "
    "| 1 - np.sum(np.sqrt(p * q)), {at_most}, {tv} | {tv}, {at_most}, 1 "
    "| norm(p - q), {at_most}, np.sqrt(2) * ({tv}) | (p @ q)**2, {at_most}, (p @ p) * (q @ q) "
    "| -np.sum(p * np.log(p)), {at_most}, np.log(len(p)) | 1 / len(p), {at_most}, p @ p "
    "| np.sum(p * np.log(2 * p / (p + q))), {at_most}, LN2 | abs(p[0] - q[0]), {at_most}, {tv} "
    "| np.sqrt(p[0]) + np.sqrt(1 - p[0]), {at_most}, ROOT2 | np.sum(THIRD * p), {at_most}, 1/3",
    "claim": "lambda p, q: R({sharp} * {near_1}) | lambda p, q: R({sharp} * {near_1}) "
    "| lambda p, q: R({sharp} * {near_1}) | lambda p, q: R({sharp} * {near_1}) "
    "| lambda p, q: R({sharp} * {near_1}).given(R({gap}, {is}, {bound})) "
    "| lambda p, q: R({function}, {is}, {number} * {function}) "
    "| lambda p, q: R({gap}, {is}, {number} * {gap}) | lambda p, q: R({function}, {is}, {bound}) "
    "| lambda p, q: R({gap}, {is}, 0) | lambda p, q: R({term}, {is}, {number} * {term}) "
    "| lambda p: R({of_p}, {is}, {bound}) | lambda p: R({of_p}, {is}, {number} * {of_p}) "
    "| lambda p, q: R({gap}, {is}, {bound}).given(R({gap}, {is}, {bound})) "
    "| lambda p, q, V: R(norm((p - q) @ V), {is}, {number} * {size} * {gap}) "
    "| lambda p, q: R({gap}, {at_most}, {small}).given(R({gap}, {at_most}, {small})) "
    "| lambda p, q: R({tv}, {at_most}, {small}).given(R({kl}, {at_most}, {small})) "
    "| lambda p, q: R({gap}, {at_most}, {small}).given(R(p[0], '>=', 0.9), R(q[0], '>', 0.9)) "
    "| lambda p, q, V: R(norm((p - q) @ V), {at_most}, {near_1} * norm(V, 2) * norm(p - q)) "
    "| lambda p, V: R(norm(p @ V), {is}, {of_p} * {size}).given(R({part}, {is}, 0)) "
    "| lambda p, q: R(min({number}, np.sqrt({gap})), {is}, {function}) "
    "| lambda c: R({of_c}, {is}, {of_c}).given(R(c, {is}, {number})) "
    "| lambda c: R({of_c}, {is}, {of_c})",
    "size": "np.max(norm(V, axis=1)) | norm(V) | np.max(abs(V)) | np.min(norm(V, axis=1)) "
    "| norm(V, 2) | norm(V[0]) | norm(V[:, 0])",
    "part": "V[0] | V[1:] | V[:, 0] | V[0, 0] | V",
    "small": "0.1 | 0.1 | 0.02 | 0.05 | 0.099 | 0.2 | 0.5 | 0.01",
    "of_c": "c | c * c | 1 + c | np.exp(c) | abs(c) | {number} * c | {number} | np.log(1 + c * c) "
    "| c / c | np.sqrt(c * c) | np.tanh(c)",
}


class Outcome(NamedTuple):
    source: str
    is_proved: bool
    is_refuted: bool
    obstacle: str | None

    @property
    def is_a_fault(self) -> bool:
        return str(self.obstacle).startswith(("a fault in the prover", "z3 "))


class _Choices(dict[str, str]):
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    def __missing__(self, rule: str) -> str:
        if rule == "mapped":
            each = self["map"]
            return f"{each.replace('X', 'p')} - {each.replace('X', 'q')}"
        return self.rng.choice(GRAMMAR[rule].split(" | ")).format_map(self)


def compiled(source: str) -> Callable[..., Any]:
    """With its source at hand, as a function from a file has."""
    name = f"<generated {source}>"
    linecache.cache[name] = len(source), None, [source], name
    function: Callable[..., Any] = eval(compile(source, name, "eval"), dict(SCOPE))
    return function


def judged(seed: int) -> list[Outcome]:
    """A claim for two seeds in three, and else each axiom of a function. Bad input gives none."""
    choices = _Choices(random.Random(seed))
    try:
        with warnings.catch_warnings(action="ignore"):
            if seed % 3:
                return [_claim(choices["claim"], seed)]
            return _axioms(f"lambda p, q: {choices['function']}", seed)
    except InputError:
        return []


def _claim(source: str, seed: int) -> Outcome:
    claim = Property("generated", source, compiled(source))
    status = judge(property_claims(claim), SHORT_ROWS, seed, _EFFORT).verdict.status
    reading = Reading(claim)
    with reading.guarded():
        return _outcome(source, prove_clause(reading), status is Status.REFUTED)


def _outcome(source: str, proof: Verdict | Unproved, is_refuted: bool) -> Outcome:
    return Outcome(source, bool(proof), is_refuted, proof.obstacle)


def _axioms(source: str, seed: int) -> list[Outcome]:
    function = adapt(compiled(source))
    with patch.object(Prover, "proof", return_value=Unproved("it was not asked")):
        verdicts = refute(
            function, list(AXIOMS), seed=seed, budget=_EFFORT.otherwise, max_tokens=40
        )
    prover = Prover(function)
    with function.guarded():
        return [
            _outcome(f"{id} of {source}", prover.proof(id), bool(verdict.witness))
            for id, verdict in verdicts.items()
        ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    end = time.monotonic() + 60 * options.minutes
    for seed in count(options.first_seed):
        outcomes = judged(seed)
        counts["bad input" if not outcomes else "claims" if seed % 3 else "functions"] += 1
        for each in outcomes:
            kind = ("neither", "refuted", "proved", "BOTH")[2 * each.is_proved + each.is_refuted]
            counts[kind] += 1
            counts["FAULT"] += each.is_a_fault
            print(
                seed, kind, each.source, f"({each.obstacle})" if each.obstacle else "", flush=True
            )
        if time.monotonic() > end:
            break
    print(dict(counts), f"in {sum(os.times()[:4]):.0f} CPU seconds")
    return int(counts["BOTH"] + counts["FAULT"] > 0)


if __name__ == "__main__":
    sys.exit(main())
