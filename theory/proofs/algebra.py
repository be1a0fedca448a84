"""Normal forms: sums of any length, logarithms, roots and exponentials, as rational functions.

Each rule holds wherever its argument is in its domain, which the caller must have shown.
"""

from collections import defaultdict

import sympy

from headproof.theory.proofs.atoms import Atoms, Expr, Index, Sort
from headproof.theory.proofs.facts import Facts

# Factoring a larger number could take for ever; keeping it whole only loses proofs.
_LARGEST_TRIAL_DIVISOR = 10**4


class Algebra:
    def __init__(self) -> None:
        self.atoms = Atoms()
        self.facts = Facts(self.atoms)

    def normal(self, expr: Expr) -> Expr:
        """One fraction in lowest terms, with no square of a root or of an absolute value."""
        expr = sympy.cancel(expr)
        squares = {
            power: self._squared(power.base) ** (power.exp // 2) * power.base ** (power.exp % 2)
            for power in expr.atoms(sympy.Pow)
            if self.atoms.has_sort(power.base, Sort.ROOT, Sort.ABS) and abs(power.exp) > 1
        }
        return self.normal(expr.xreplace(squares)) if squares else expr

    def total(self, body: Expr, index: Index) -> Expr:
        """The sum of `body` over `index`, by linearity: one atom for each monomial."""
        top, bottom = sympy.fraction(self.normal(body))
        varying = [s for s in (top * bottom).free_symbols if index in self.atoms.indices(s)]
        fixed_bottom, varying_bottom = sympy.factor(bottom).as_independent(*varying, as_Add=False)
        coefficients: dict[Expr, Expr] = defaultdict(int)
        for term in sympy.Add.make_args(sympy.expand(top)):
            coefficient, monomial = term.as_independent(*varying, as_Add=False)
            coefficients[monomial / varying_bottom] += coefficient
        sums = (c * self._sum_of(monomial, index) for monomial, c in coefficients.items())
        return sympy.Add(*sums) / fixed_bottom

    def absolute(self, expr: Expr) -> Expr:
        constant, factors = self._factored(expr)
        return abs(constant) * sympy.Mul(*(self._magnitude(f) ** k for f, k in factors))

    def root(self, expr: Expr) -> Expr:
        """√expr, for expr ≥ 0: the product of the roots of its factors' magnitudes."""
        if self.normal(expr) == 0:
            return sympy.Integer(0)
        result = sympy.Integer(1)
        for base, power in self._magnitudes(expr):
            result *= base ** (power // 2)
            if power % 2:
                result *= self.atoms.intern(Sort.ROOT, base, is_positive=self._is_positive(base))
        return result

    def log(self, expr: Expr) -> Expr:
        """ln expr, for expr > 0: the sum of the logarithms of its factors' magnitudes."""
        return sympy.Add(*(power * self._log_of(base) for base, power in self._magnitudes(expr)))

    def exp(self, expr: Expr) -> Expr:
        top, bottom = sympy.fraction(self.normal(expr))
        result = sympy.Integer(1)
        for term in sympy.Add.make_args(sympy.expand(top)):
            coefficient, rest = (term / bottom).as_coeff_Mul()
            unit = rest / coefficient.q
            if self.atoms.has_sort(unit, Sort.LOG):
                result *= self.atoms.body(unit) ** coefficient.p
            else:
                result *= self.atoms.intern(Sort.EXP, unit, is_positive=True) ** coefficient.p
        return result

    def apply(self, name: str, expr: Expr) -> Expr:
        return self.atoms.intern(Sort.APPLY, self.normal(expr), label=name)

    def _sum_of(self, monomial: Expr, index: Index) -> Expr:
        if monomial == 1:
            return self.atoms.length(index.run)
        # Inner sums are opened, so that the order of summation does not matter.
        body, bound = sympy.Integer(1), [index]
        for factor in sympy.Mul.make_args(monomial):
            base, power = factor.as_base_exp()
            if not (self.atoms.has_sort(base, Sort.SUM) and power > 0):
                body *= factor
                continue
            for _ in range(power):
                inner, inner_bound = self.atoms.opened(base)
                body, bound = body * inner, bound + inner_bound
        return self.atoms.intern(Sort.SUM, body, bound, is_positive=self._is_positive(body))

    def _squared(self, symbol: Expr) -> Expr:
        body = self.atoms.body(symbol)
        return body if self.atoms[symbol].sort is Sort.ROOT else body**2

    def _log_of(self, base: Expr) -> Expr:
        if self.atoms.has_sort(base, Sort.EXP):
            return self.atoms.body(base)
        if self.atoms.has_sort(base, Sort.ROOT):
            return self.log(self.atoms.body(base)) / 2
        return self.atoms.intern(Sort.LOG, base)

    def _factored(self, expr: Expr) -> tuple[Expr, list[tuple[Expr, int]]]:
        top, bottom = map(sympy.factor_list, sympy.fraction(self.normal(expr)))
        factors = [(f, int(k)) for f, k in top[1]] + [(f, -int(k)) for f, k in bottom[1]]
        return top[0] / bottom[0], factors

    def _magnitudes(self, expr: Expr) -> list[tuple[Expr, int]]:
        """abs(expr), which is not 0, as powers of nonnegative polynomials and integers."""
        constant, factors = self._factored(expr)
        primes = sympy.factorrat(abs(constant), limit=_LARGEST_TRIAL_DIVISOR)
        numbers = [(sympy.Integer(prime), int(power)) for prime, power in primes.items()]
        return numbers + [(self._magnitude(factor), power) for factor, power in factors]

    def _magnitude(self, factor: Expr) -> Expr:
        if self._is_positive(factor) or self.facts.entail(factor, ">="):
            return factor
        if self.facts.entail(factor, "<="):
            return -factor
        return self.atoms.intern(Sort.ABS, factor)

    def _is_positive(self, expr: Expr) -> bool:
        """Whether `expr` is built from positive atoms and numbers with no subtraction."""
        if expr.is_Symbol:
            return self.atoms[expr].is_positive
        if expr.is_Rational:
            return bool(expr > 0)
        return all(map(self._is_positive, [expr.base] if expr.is_Pow else expr.args))
