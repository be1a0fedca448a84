"""The kernel is handed forged facts, and steps that do not follow. It must refuse each."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from headproof.theory import Relation, Status, Verdict, coq
from headproof.theory.inputs import TOKENS
from headproof.theory.proofs import lemmas
from headproof.theory.proofs.calculus import UNIT, is_positive, variable
from headproof.theory.proofs.forms.atoms import Domain, Entry
from headproof.theory.proofs.forms.polynomials import (
    POSITIVE,
    SINK,
    Expr,
    Index,
    Kind,
    OutOfReachError,
    single,
)
from headproof.theory.proofs.forms.signs import NONZERO
from headproof.theory.proofs.forms.sums import largest, total
from headproof.theory.proofs.kernel import Fact, Kernel
from headproof.theory.proofs.prover import derive
from headproof.theory.proofs.search.best_first import Search
from headproof.theory.terms import variable as traced

AT, ONE, HALF = Index("n", 1), Expr.of(1), Fraction(1, 2)
ACROSS = Index("d", 1)


class Bench:
    def __init__(self):
        self.kernel = Kernel()
        self.algebra = algebra = self.kernel.algebra
        Search(self.kernel)
        self.x, self.y = (algebra.entry(Entry(name)) for name in "xy")
        self.p, self.q = (algebra.entry(Entry(name, (0,), Domain.ROW), AT) for name in "pq")
        self.u = algebra.entry(Entry("u", (0,)), AT)
        self.size = algebra.absolute(self.x)
        self.undefined = Expr({((self.x.atoms[0], -2),): 1})
        self.forged = Fact(self.x, True, frozenset())

    def fact(self, expr):
        return self.kernel.evident(expr)

    def lemma(self, claim, **vectors):
        return self.kernel.lemma(claim, {name: (v, (AT,)) for name, v in vectors.items()})


def _stronger_pinsker(p, q):
    return Relation(3 * lemmas.tv(p, q) ** 2, "<=", lemmas.kl(p, q))


def _below_one(bench):
    bench.kernel.assume(1 - bench.p, POSITIVE)
    return bench.p


STEPS_THAT_DO_NOT_FOLLOW = {
    "a sign that is not evident": lambda b: b.kernel.evident(b.x),
    "an undefined square": lambda b: b.kernel.evident(b.undefined),
    "a forged fact in a sum": lambda b: b.kernel.combined(b.x, (b.fact(ONE), b.forged)),
    "a forged fact summed": lambda b: b.kernel.summed(b.forged, AT),
    "a forged fact for z3": lambda b: b.kernel.by_z3(b.x, False, [b.forged], 10_000),
    "an altered fact": lambda b: b.kernel.summed(replace(b.fact(b.x**2), is_strict=True), AT),
    "another kernel's fact": lambda b: b.kernel.summed(Bench().fact(ONE), AT),
    "a sum that is not the goal": lambda b: b.kernel.combined(b.x**2 - 1, (b.fact(b.x**2),) * 2),
    "a sum over the sink": lambda b: b.kernel.summed(b.fact(b.p), Index("n", SINK)),
    "an index of another run": lambda b: b.kernel.instance(b.fact(b.p), {AT: Index("d", 1)}),
    "one case of two": lambda b: b.kernel.by_cases(
        b.size - b.x, b.size.atoms[0], [b.fact(b.x * 0)]
    ),
    "the wrong cases": lambda b: b.kernel.by_cases(-b.size, b.size.atoms[0], [b.fact(ONE)] * 2),
    "cases of what is no maximum": lambda b: b.kernel.cases(b.x, b.x.atoms[0]),
    "squares of a side of any sign": lambda b: b.kernel.increasing(2, b.x * 0, b.x, b.fact(b.x**2)),
    "a power of 0": lambda b: b.kernel.increasing(0, ONE * 2, ONE, b.fact(ONE * 0), b.fact(ONE)),
    "the wrong images": lambda b: b.kernel.increasing("exp", b.x, b.y, b.fact(ONE)),
    "the logarithm of any number": lambda b: b.kernel.images("log", b.x, b.x),
    "a false claim for z3": lambda b: b.kernel.by_z3(b.x**2 - b.x, False, [], 10_000),
    "a weak claim as strict": lambda b: b.kernel.by_z3(b.x**2, True, [], 10_000),
    "calculus in two variables": lambda b: b.kernel.by_calculus(b.x**2 - b.y**2, b.x, ONE),
    "calculus on one side of 0": lambda b: b.kernel.by_calculus(b.x**3, b.x, ONE),
    "calculus that forgets 0": lambda b: b.kernel.by_calculus(b.size**3 - b.x**2, b.size, ONE),
    "calculus on a scale of any sign": lambda b: b.kernel.by_calculus(b.p * b.x, b.p, b.x),
    "calculus on its own variable": lambda b: b.kernel.by_calculus(
        single(variable(b.algebra, UNIT)) - b.p, _below_one(b), ONE
    ),
    "a lemma at what is no row": lambda b: b.lemma(lemmas.pinsker, p=b.p * 2, q=b.q),
    "a lemma at a row with signs": lambda b: b.lemma(lemmas.le_cam, p=b.p * 2 - b.q, q=b.q),
    "a lemma without its premise": lambda b: b.lemma(lemmas.jensen_for_logs, w=b.u, v=b.p),
    "a lemma at a row that may be negative": lambda b: b.lemma(
        lemmas.le_cam, p=b.p + (b.p - b.q) * b.x, q=b.p + (b.p - b.q) * b.x
    ),
    "a lemma without the premise that nothing else needs": lambda b: b.kernel.lemma(
        lemmas.coupling,
        {"p": (b.p, [AT]), "q": (b.q, [AT]), "U": (b.u, [AT, ACROSS]), "x": (b.x**2, [])},
    ),
    "a lemma with its premise the wrong way round": lambda b: b.kernel.lemma(
        lemmas.coupling,
        {"p": (b.p, [AT]), "q": (b.q, [AT]), "U": (ONE, [AT, ACROSS]), "x": (-ONE, [])},
    ),
    "a lemma along the sink": lambda b: b.kernel.lemma(
        lemmas.norm_of_a_sum, {"U": (b.u, [Index("n", SINK), ACROSS])}
    ),
    "a lemma with one index for two axes": lambda b: b.kernel.lemma(
        lemmas.norm_of_a_sum, {"U": (b.u, [AT, AT])}
    ),
    "a lemma at what is undefined": lambda b: b.lemma(lemmas.absolute_sum, u=b.undefined),
    "a bound index for a free one": lambda b: b.kernel.instance(b.fact(b.p), {AT: Index("n", -1)}),
    "one right case of two": lambda b: b.kernel.by_cases(
        b.x - b.size, b.size.atoms[0], [b.fact(ONE * 0)] * 2
    ),
    "the negatives of the cases": lambda b: b.kernel.by_cases(
        -b.size * b.x**2 * b.size - ONE, b.size.atoms[0], [b.fact(b.x**4 + 1)] * 2
    ),
    "the right images and the wrong side": lambda b: b.kernel.increasing(
        2, b.x * 0, b.x, b.fact(b.x**2), b.fact(ONE)
    ),
    "a maximum for a spectral norm": lambda b: b.kernel.stretches(
        largest(b.algebra, b.u, AT).atoms[0], b.p, AT
    ),
    "a number too long for z3": lambda b: b.kernel.by_z3(b.x**2 * 10**5000, False, [], 10_000),
    "a lemma across two runs": lambda b: b.kernel.lemma(
        lemmas.cauchy_schwarz, {"u": (b.p, (AT,)), "v": (ONE, (Index("d", 1),))}
    ),
    "a lemma that Coq does not prove": lambda b: b.lemma(
        replace(lemmas.pinsker, relation=_stronger_pinsker), p=b.p, q=b.q
    ),
    "a theorem in other words": lambda b: b.kernel.cite(replace(lemmas.ANGLES, statement="0 < 0")),
}


@pytest.mark.parametrize("name", STEPS_THAT_DO_NOT_FOLLOW)
def test_a_step_that_does_not_follow_is_refused(name):
    bench = Bench()
    with pytest.raises(OutOfReachError):
        STEPS_THAT_DO_NOT_FOLLOW[name](bench)


def test_a_fact_is_strict_only_if_its_grounds_are():
    b = Bench()
    kernel, square = b.kernel, b.fact(b.u**2)
    assert kernel.summed(b.fact(b.p), AT).is_strict
    assert not kernel.summed(square, AT).is_strict
    assert not kernel.term_below_sum(b.fact(b.p), AT).is_strict  # The run may have one entry.
    assert not kernel.combined(b.u**2 * b.p, (square, b.fact(b.p))).is_strict
    assert not kernel.by_calculus(b.algebra.exp(b.x) - 1 - b.x, b.x, ONE).is_strict
    assert not kernel.accepts(square, b.u**2, strict=True)
    assert not any(each.is_strict for each in kernel.bounds(b.size.atoms[0], ()))
    cases = [b.fact(ONE), b.fact(b.x**2)]
    top = b.algebra.greater(ONE, b.x**2)
    ordered = sorted(cases, key=lambda fact: kernel.cases(top, top.atoms[0]).index(fact.expr))
    assert not kernel.by_cases(top, top.atoms[0], ordered).is_strict
    assert kernel.by_calculus(b.algebra.exp(b.x) - b.x, b.x, ONE).is_strict
    assert not kernel.by_calculus(b.x * 0 + (b.algebra.exp(b.x) - 1) ** 2, b.x, ONE).is_strict


def test_a_whole_row_has_a_second_token():
    b = Bench()
    at = Index("1+m", 1)
    p, u = (b.algebra.entry(Entry(*each), at) for each in (("p", (0,), Domain.ROW), ("u", (0,))))
    assert b.kernel.term_below_sum(b.fact(p), at).is_strict
    assert not b.kernel.term_below_sum(b.fact(u**2), at).is_strict
    length = b.algebra.length(at.run)
    (least,) = b.kernel.bounds(length.atoms[0], ())
    assert (least.expr, least.is_strict) == (length - 2, False)


def test_a_spectral_norm_bounds_the_squares_of_products():
    b = Bench()
    matrix = b.algebra.entry(Entry("A", (0, 0)), AT, ACROSS)
    norm = b.algebra.atoms.reduction(Kind.SPECTRAL, matrix, [AT, ACROSS])
    ((fact, low),) = b.kernel.stretches(norm, b.u, AT)
    assert low == total(b.algebra, total(b.algebra, b.u * matrix, AT) ** 2, ACROSS)
    assert fact.expr == single(norm) ** 2 * total(b.algebra, b.u**2, AT) - low
    assert not fact.is_strict
    with pytest.raises(OutOfReachError):
        b.kernel.stretches(norm, b.undefined, AT)


def test_z3_is_told_what_is_not_zero():
    b = Bench()
    b.kernel.assume(b.x - b.y, NONZERO)
    assert b.kernel.by_z3(b.x**2 - b.x * b.y + b.y**2, True, [], 10_000).is_strict


def test_a_theorem_that_is_cited_is_listed():
    kernel = Kernel()
    kernel.cite(lemmas.ANGLES)
    assert kernel.grounds == {"angle-triangle"}


def test_a_lemma_whose_recheck_failed_is_refused(monkeypatch):
    monkeypatch.setattr(coq, "prove", lambda lemma: Verdict(Status.INCONCLUSIVE, reason="failed"))
    with pytest.raises(OutOfReachError):
        Kernel().cite(replace(lemmas.ANGLES))


def test_a_maximum_is_taken_at_an_index_of_its_own():
    b = Bench()
    top = largest(b.algebra, b.u, AT)
    (case,) = b.kernel.cases(b.u - top, top.atoms[0])
    assert len(case.free) == 2


def test_a_sum_inside_a_sum_keeps_its_own_index():
    b = Bench()
    inner = total(b.algebra, b.u * b.p, AT)
    assert total(b.algebra, b.u * inner, AT) == total(b.algebra, b.u, AT) * inner


@pytest.mark.parametrize("lie", ["forged", "true of something else"])
def test_a_lying_search_proves_nothing(monkeypatch, lie):
    def find(self, expr, strict, is_condition=False):
        return Fact(expr, True, frozenset()) if lie == "forged" else self.kernel.evident(ONE)

    monkeypatch.setattr(Search, "find", find)
    p, q = traced("p", TOKENS), traced("q", TOKENS)
    assert not derive(Relation(p, "<=", q), {"p", "q"})
    assert not derive(Relation(np.sqrt(p - q), ">=", 0), {"p", "q"})
    kernel = Kernel()
    Search(kernel)
    assert not kernel.algebra.shows(kernel.algebra.entry(Entry("x")), POSITIVE)


@pytest.mark.parametrize("id", lemmas.LEMMAS)
def test_coq_proves_each_lemma_as_it_is_stated(id):
    assert coq.prove(lemmas.LEMMAS[id].claim)


# Each is positive on (0, 1) with its first number, and negative somewhere with its second.
CLOSE_CALLS = {
    "at 1": (
        lambda t, ln, c: t * ln(t) - t + 1 - (1 - t) ** 2 * c,
        HALF,
        HALF + Fraction(1, 10**9),
    ),
    "at 0": (lambda t, ln, c: ln(1 + t) - t * ln(t) + c, 0, Fraction(-1, 10**30)),
    "at 0, slowly": (lambda t, ln, c: c + ln(t) * Fraction(1, 10**6) * (c - 1), 1, 2),
    "inside": (lambda t, ln, c: t * ln(t) + c, Fraction(3679, 10**4), Fraction(3678794, 10**7)),
    "by a logarithm": (lambda t, ln, c: t + t**2 * ln(t) * c, 2, Fraction(27183, 10**4)),
}


@pytest.mark.parametrize("name", CLOSE_CALLS)
def test_calculus_tells_close_calls_apart(name):
    f, true, false = CLOSE_CALLS[name]
    algebra = Kernel().algebra
    t = single(variable(algebra, UNIT))
    holds = f(t, algebra.log, Expr.of(true))
    assert algebra.signs(holds) == POSITIVE or is_positive(algebra, holds)
    assert not is_positive(algebra, f(t, algebra.log, Expr.of(false)))
